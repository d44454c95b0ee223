#include "tests/unit/gpu/require_gpu.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/support.h"

void require_gpu(void)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0)
        return;
    const char *backend = getenv("TEST_BACKEND");
    if (backend && strcmp(backend, "gpu") == 0)
        fail_msg("TEST_BACKEND is gpu, and there is none");
    print_message("skipped: no GPU\n");
    skip();
}

bool at_full_size(void)
{
    const char *size = getenv("TEST_SIZE");
#ifdef FAKE_GPU
    return size && strcmp(size, "full") == 0;
#else
    return !size || strcmp(size, "reduced") != 0;
#endif
}

void require_full_size(void)
{
    require_gpu();
    if (at_full_size())
        return;
    print_message("skipped: too large for the fake GPU, without TEST_SIZE=full\n");
    skip();
}
