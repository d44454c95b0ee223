/* Reading a JPEG's coded data on the device. */
#pragma once

#include "gpu/runtime/launch.cuh"

/* The next 32 bits of big-endian data. It loads a word ahead, to hide the load's latency. */
struct bit_reader {
    const uint32_t *words;
    uint32_t bit, high, low, ahead;

    __device__ bit_reader(const uint32_t *data, uint32_t start)
        : words(data), bit(start), high(swap(data[start / 32])), low(swap(data[start / 32 + 1])),
          ahead(data[start / 32 + 2])
    {
    }
    __device__ uint32_t peek() const
    {
        return __funnelshift_l(low, high, bit);
    }
    /* Up to 32. */
    __device__ void skip(uint32_t bits)
    {
        const uint32_t before = bit;
        bit += bits;
        if ((before ^ bit) & 32) {
            high = low;
            low = swap(ahead);
            ahead = words[bit / 32 + 2];
        }
    }
    static __device__ uint32_t swap(uint32_t word)
    {
        return __byte_perm(word, 0, 0x0123);
    }
};

/* Copies a table into shared memory. Both must be 16-byte aligned. Every thread of the block must
 * call, and synchronise before reading it. */
template <typename Table> __device__ void copy_table(Table &to, const Table &from)
{
    static_assert(sizeof(Table) % sizeof(uint4) == 0);
    for (unsigned i = threadIdx.x; i < sizeof(Table) / sizeof(uint4); i += blockDim.x)
        reinterpret_cast<uint4 *>(&to)[i] = reinterpret_cast<const uint4 *>(&from)[i];
}
