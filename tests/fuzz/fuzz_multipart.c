/* The input's first line is the Content-Type, and the rest is the body. */
#include "core/text.h"
#include "tests/fuzz/request_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes body = {data, size};
    const struct bytes content_type = text_cut(&body, '\n');
    fuzz_request(text_of(""), content_type, body);
    return 0;
}
