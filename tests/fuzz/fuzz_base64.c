/* A space after each character keeps the decoder off its fast path, and must change nothing. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/base64.h"
#include "tests/fuzz/request_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer plain = exact_copy((struct bytes){data, size});
    struct buffer spaced = {malloc(2 * size + 1), 2 * size};
    assert(spaced.data);
    for (size_t i = 0; i < spaced.size; i++)
        spaced.data[i] = i % 2 ? ' ' : data[i / 2];

    struct error error;
    const bool plain_ok = base64_decode(&plain, &error), spaced_ok = base64_decode(&spaced, &error);
    assert(plain_ok == spaced_ok);
    if (plain_ok)
        assert(plain.size == spaced.size && memcmp(plain.data, spaced.data, plain.size) == 0);
    free(plain.data);
    free(spaced.data);
    return 0;
}
