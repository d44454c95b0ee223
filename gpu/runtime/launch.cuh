/* Launching kernels, and choosing a kernel's instance by an image's layout. */
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include "core/image.h"
#include "gpu/runtime/check.h"

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffffU;

/* A block's dynamic shared memory. Static and dynamic together may be up to MAX_SHARED_BYTES, which
 * is what Turing allows; later GPUs allow more. */
extern __shared__ uint4 shared_memory[];
constexpr size_t MAX_SHARED_BYTES = 64 * KIB;

struct launch_shape {
    dim3 grid, block;
    size_t shared_bytes = 0;
};

inline unsigned blocks_for(size_t items, size_t items_per_block)
{
    return (unsigned)div_up(items, items_per_block);
}

/* Lays out arrays in scratch memory, each 256-byte aligned. With no memory, it only counts. */
struct scratch_layout {
    uint8_t *memory;
    size_t bytes = 0;

    template <typename Item> void place(Item *&array, size_t count)
    {
        array = memory ? reinterpret_cast<Item *>(memory + bytes) : nullptr;
        bytes += round_up(count * sizeof(Item), 256);
    }
};

/* A kernel must opt in to more than 48 KiB of shared memory. Its limit belongs to the process, not
 * to a launch, so every thread sets the same value: none can lower it under another's launch. */
template <typename Kernel> cudaError_t allow_most_shared_memory(Kernel kernel)
{
    cudaFuncAttributes attributes;
    RETURN_IF_FAILED(cudaFuncGetAttributes(&attributes, kernel));
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                (int)(MAX_SHARED_BYTES - attributes.sharedSizeBytes));
}

/* Enqueues without waiting. Returns launch errors only; a fault shows at the next wait. A kernel
 * that has dynamic shared memory may have up to 8 KiB of static as well. */
template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), launch_shape shape, cudaStream_t stream,
                   const Arguments &...arguments)
{
    if (shape.shared_bytes > (48 - 8) * KIB)
        RETURN_IF_FAILED(allow_most_shared_memory(kernel));
    const cudaLaunchConfig_t config = {shape.grid, shape.block, shape.shared_bytes, stream, {}, 0};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <int N> using constant = std::integral_constant<int, N>;

/* Calls `use` with a uint8_t or a uint16_t, for its type. */
template <typename Use> cudaError_t with_sample_type(struct shape shape, Use use)
{
    return shape.depth == 8 ? use(uint8_t{}) : use(uint16_t{});
}

/* Calls `use` with the number of channels as a compile-time constant. */
template <typename Use> cudaError_t with_channels(struct shape shape, Use use)
{
    switch (shape.channels) {
    case 1:
        return use(constant<1>{});
    case 2:
        return use(constant<2>{});
    case 3:
        return use(constant<3>{});
    default:
        return use(constant<4>{});
    }
}

/* Calls `use(sample, channels)`, as the two above. */
template <typename Use> cudaError_t with_layout(struct shape shape, Use use)
{
    return with_sample_type(shape, [&](auto sample) {
        return with_channels(shape, [&](auto channels) { return use(sample, channels); });
    });
}
