#include "filter/spec/outline.h"

#include <string.h>

#include "filter/spec/spec_state.h"

struct spec_outline spec_outline(const struct spec *spec)
{
    struct spec_outline outline = {.result_count = spec->result_count};
    for (int i = 0; i < spec->result_count; i++) {
        const struct result_spec *result = &spec->results[i];
        memcpy(outline.results[i].name, result->name, sizeof result->name);
        outline.results[i].codec = output_named_codec(result->output);
        outline.results[i].is_same = output_format_is(result->output, "same");
    }
    return outline;
}
