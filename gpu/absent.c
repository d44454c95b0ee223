/* The whole of gpu/ in a build without CUDA. */
#include "gpu/gpu.h"

void gpu_prepare_process(void)
{
}

struct gpu *gpu_open(int number, size_t memory, struct error *error)
{
    (void)number;
    (void)memory;
    fail(error, ERROR_GPU_UNAVAILABLE, "this program was built without CUDA");
    return NULL;
}
