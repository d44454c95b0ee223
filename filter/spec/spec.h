/* From what a caller sent to a plan, in three steps: gather keys, check them, lower them.
 *
 * Nothing here keeps a pointer to its arguments, so any thread may use its own objects. Every
 * destroy function accepts NULL. Mistakes are ERROR_BAD_SPEC unless noted. */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "filter/plan/plan.h"
#include "filter/spec/kernel_library.h"

#define SPEC_MAX_BYTES MIB
enum { SPEC_MAX_STEPS = 16 };

enum spec_kind { SPEC_BLUR, SPEC_CONVOLVE, SPEC_PROCESS };

/* The keys of one request, from its query, parts and body, not yet checked. Adding more than
 * SPEC_MAX_BYTES in all is ERROR_BODY_TOO_LARGE. They are charged to the memory budget until they
 * are destroyed, so adding can also be ERROR_OVERLOADED. */
struct spec_keys;
struct spec_keys *spec_keys_create(void); /* NULL without memory. */
void spec_keys_destroy(struct spec_keys *keys);

/* Adds the members of a JSON object. Blank text adds none. */
bool spec_keys_add_json(struct spec_keys *keys, struct bytes json, struct error *error);

/* Adds one key from a form; its value is read later by the key's type. The name `spec`
 * stands for spec_keys_add_json(), and a name that starts with '_' is ignored. */
bool spec_keys_add_text(struct spec_keys *keys, struct bytes name, struct bytes value,
                        struct error *error);

/* The same for a key from a query, where an empty colour means that the URL was cut at its '#'. */
bool spec_keys_add_query(struct spec_keys *keys, struct bytes name, struct bytes value,
                         struct error *error);

/* ERROR_BAD_SPEC unless an uploaded kernel may have this shape. Ask before decoding one. */
bool spec_check_kernel_shape(struct shape shape, struct error *error);

/* Everything that can be checked without the image. `kernel_image` is an uploaded kernel, or
 * NULL. */
struct spec;
struct spec *spec_parse(enum spec_kind kind, const struct spec_keys *keys,
                        const struct image *kernel_image, const struct kernel_library *library,
                        struct error *error);
void spec_destroy(struct spec *spec);

const struct file_options *spec_output(const struct spec *spec);
enum backend spec_backend(const struct spec *spec);

/* Adds a warning for each way in which this spec, on this source, may surprise the caller. */
void spec_warn(const struct spec *spec, const struct source_info *source,
               struct warnings *warnings);

/* The passes from a source as stored, with this EXIF orientation (1 to 8), to the pixels that the
 * encoder takes: upright, filtered, at the output's depth, and flattened for JPEG. If any step's
 * result is over `max_pixels` or IMAGE_MAX_SIDE, that is ERROR_IMAGE_TOO_LARGE. The plan does not
 * depend on `spec` staying alive. */
struct plan *spec_plan(const struct spec *spec, struct shape source, int orientation,
                       size_t max_pixels, struct error *error);
