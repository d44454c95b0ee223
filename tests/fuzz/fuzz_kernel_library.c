/* A file of named kernels is either refused with a reason, or listed as JSON that loads again. */
#include <assert.h>

#include "core/text.h"
#include "filter/spec/kernel_library.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    struct kernel_library *library = kernel_library_create(), *again = kernel_library_create();
    const bool sound =
        kernel_library_add(library, (struct bytes){data, size}, &error)
            ? kernel_library_add(again, text_of(kernel_library_json(library)), &error)
            : *error.detail != '\0';
    assert(sound);
    kernel_library_destroy(library);
    kernel_library_destroy(again);
    return 0;
}
