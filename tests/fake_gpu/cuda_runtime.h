/* CUDA's extensions of C++, and its C++ calls, for the host's compiler. */
#pragma once

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake_gpu/block.h"

#define __global__
#define __host__
#define __device__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ inline /* Each file has its own copy, and need not use it. */
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? (void)0 : abort())

#define threadIdx (fake_position.thread)
#define blockIdx (fake_position.block)
#define blockDim (fake_position.block_size)
#define gridDim (fake_position.grid_size)

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1)
        : x(across), y(down), z(deep)
    {
    }
};

/* They have the device's alignment, so UBSan reports an access that would fault there. */
#define FAKE_VECTORS(name, type)                                  \
    struct alignas(2 * sizeof(type)) name##2                      \
    {                                                             \
        type x, y;                                                \
    };                                                            \
    struct alignas(4 * sizeof(type)) name##4                      \
    {                                                             \
        type x, y, z, w;                                          \
    };                                                            \
    inline name##2 make_##name##2(type x, type y)                 \
    {                                                             \
        return {x, y};                                            \
    }                                                             \
    inline name##4 make_##name##4(type x, type y, type z, type w) \
    {                                                             \
        return {x, y, z, w};                                      \
    }
FAKE_VECTORS(uchar, unsigned char)
FAKE_VECTORS(short, short)
FAKE_VECTORS(int, int)
FAKE_VECTORS(uint, unsigned)
FAKE_VECTORS(float, float)

#include "tests/fake_gpu/intrinsics.h"
#include "tests/fake_gpu/sync.h"

struct cudaLaunchConfig_t {
    dim3 grid, block;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    void *attrs;
    unsigned numAttrs;
};

/* Each .cu file has one, as it has its own __shared__ variables. */
[[maybe_unused]] static pthread_mutex_t fake_static_shared_lock = PTHREAD_MUTEX_INITIALIZER;

template <typename... Parameters, typename... Arguments>
static cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config,
                                      void (*kernel)(Parameters...), const Arguments &...arguments)
{
    const auto call = [=] { kernel(arguments...); };
    using Call = decltype(call);
    static_assert(sizeof call <= FAKE_ARGUMENT_BYTES && alignof(Call) <= FAKE_ARGUMENT_ALIGNMENT);
    const dim3 blocks = config->grid, threads = config->block;
    const fake_grid grid = {
        {blocks.x, blocks.y, blocks.z},
        {threads.x, threads.y, threads.z},
        config->dynamicSmemBytes,
        &fake_static_shared_lock,
        [](const void *copy) { (*static_cast<Call *>(copy))(); },
    };
    return fake_launch(config->stream, (uintptr_t)kernel, &grid, &call, sizeof call);
}

struct cudaFuncAttributes {
    size_t sharedSizeBytes; /* Always 0: the host's compiler cannot add it up. */
};

template <typename Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel)
{
    *attributes = {};
    return cudaSuccess;
}

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute, int bytes)
{
    return fake_set_shared_limit((uintptr_t)kernel, (size_t)bytes);
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t)
{
    *blocks = 4;
    return cudaSuccess;
}

template <typename Symbol>
cudaError_t cudaMemcpyToSymbolAsync(Symbol &symbol, const void *from, size_t bytes, size_t offset,
                                    int kind, cudaStream_t stream)
{
    return offset + bytes > sizeof symbol
               ? cudaErrorInvalidValue
               : cudaMemcpyAsync((char *)&symbol + offset, from, bytes, kind, stream);
}
