#include "tests/fuzz/request_parts.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/body/body.h"

struct buffer exact_copy(struct bytes bytes)
{
    const struct buffer copy = {malloc(MAX(bytes.size, 1)), bytes.size};
    assert(copy.data);
    memcpy(copy.data, bytes.data, bytes.size);
    return copy;
}

static bool is_within(struct bytes part, struct buffer whole)
{
    return part.size == 0 || (part.data >= whole.data && part.size <= whole.size &&
                              (size_t)(part.data - whole.data) <= whole.size - part.size);
}

void fuzz_request(struct bytes query, struct bytes content_type, struct bytes body)
{
    const struct buffer own_query = exact_copy(query), own_type = exact_copy(content_type),
                        own_body = exact_copy(body);
    struct job_input input = {.keys = spec_keys_create(NULL)};
    struct error error = {0};
    if (body_read(own_query, (struct bytes){own_type.data, own_type.size}, own_body, &input,
                  &error))
        assert(input.image.size > 0 && is_within(input.image, own_body) &&
               is_within(input.kernel_file, own_body));
    else
        assert(error.code != ERROR_NONE && error.detail[0]);
    spec_keys_destroy(input.keys);
    free(own_query.data);
    free(own_type.data);
    free(own_body.data);
}
