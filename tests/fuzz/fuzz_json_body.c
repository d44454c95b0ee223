#include "core/text.h"
#include "tests/fuzz/request_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_request(text_of(""), text_of("application/json"), (struct bytes){data, size});
    return 0;
}
