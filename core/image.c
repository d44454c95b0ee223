#include "core/image.h"

#include "core/memory.h"

bool image_alloc(struct image *image, struct shape shape, struct error *error)
{
    *image = image_at(memory_alloc(shape_bytes(shape)), shape);
    return image->pixels || fail_out_of_memory(error);
}

void image_free(struct image *image)
{
    memory_free(image->pixels);
    image->pixels = NULL;
}
