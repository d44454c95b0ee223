/* Takes spec text all the way to a plan, as a request does. */
#pragma once

#include <cjson/cJSON.h>

#include "filter/lower/lower.h"
#include "tests/unit/support.h"

/* The built-in named kernels. Made once, and kept. */
const struct kernel_library *built_in_kernels(void);

/* NULL if the spec is refused. Fails the test if the plan breaks a rule of plan.h. */
struct plan *try_plan(enum spec_kind route, const char *json, struct shape source,
                      size_t max_pixels, struct error *error);

/* The plan of the steps that `format` lists, without their brackets. They must be accepted. */
struct plan *plan_of_steps(struct shape source, const char *format, ...) PRINTF_LIKE(2);

/* A member of a JSON object, or NULL; also if `object` is. */
static inline const cJSON *at(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* JSON without the backslashes. */
#define JSON(...) #__VA_ARGS__
