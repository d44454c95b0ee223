/* Early return for the host code that drives CUDA. */
#pragma once

#include <cuda_runtime_api.h>

#define RETURN_IF_FAILED(call)                  \
    do {                                        \
        const cudaError_t call_status = (call); \
        if (call_status != cudaSuccess)         \
            return call_status;                 \
    } while (0)
