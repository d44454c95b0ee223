#include "core/text.h"
#include "tests/fuzz/request_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_request((struct bytes){data, size}, text_of(""), text_of("image"));
    return 0;
}
