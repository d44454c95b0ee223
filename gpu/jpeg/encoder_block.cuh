/* One thread's work on one block: libjpeg's accurate forward DCT, its rounding when it quantises,
 * and Huffman coding. Most coefficients quantise to zero, so they are only compared with a
 * threshold. The few that pass it are divided as they are coded. */
#pragma once

#include "gpu/jpeg/encoder_samples.cuh"

/* A symbol is a run of zeros and the size in bits of the value that follows them. It is found at
 * size * 16 + run, and a DC symbol at DC_SYMBOLS + size. */
constexpr int DC_SYMBOLS = 11 * 16, SYMBOLS = DC_SYMBOLS + 16;
constexpr int END_OF_BLOCK = 0, SIXTEEN_ZEROS = 15;

/* A symbol's entry is its code, then room for the value, then the length of both in 5 bits. */
constexpr int LENGTH_BITS = 5;

/* A struct jpeg_coding as the threads use it. Coefficients are in zigzag order. */
struct block_tables {
    uint32_t symbols[SYMBOLS];
    alignas(16) int half_steps[64]; /* Anything less quantises to zero. */
    uint32_t reciprocals[64];       /* 2^32 over the step, rounded up: exact for 16 bits. */
    uint32_t padding[4];            /* Puts luma's and chroma's entries in different banks. */

    __device__ void set_quantiser(int index, uint32_t quantiser)
    {
        const uint32_t step = 8 * quantiser; /* The DCT leaves its results 8 times too large. */
        half_steps[index] = (int)step / 2;
        reciprocals[index] = UINT32_MAX / step + 1;
    }

    __device__ int quantise(int index, int coefficient) const
    {
        const int level = (int)__umulhi(abs(coefficient) + half_steps[index], reciprocals[index]);
        return coefficient < 0 ? -level : level;
    }
};

/* The Loeffler-Ligtenberg-Moschytz DCT of v[0], v[STEP]... v[7 * STEP], with constants of 13
 * fractional bits. Rows (STEP 1) gain two bits of precision, and columns give them up again. */
template <int STEP> __device__ __forceinline__ void forward_dct(int *v)
{
    constexpr int SHIFT = STEP == 1 ? 13 - 2 : 13 + 2, HALF = 1 << (SHIFT - 1);
    int sum[4], odd[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sum[i] = v[i * STEP] + v[(7 - i) * STEP];
        odd[i] = v[i * STEP] - v[(7 - i) * STEP];
    }
    const auto rescale = [](int value) { return STEP == 1 ? value * 4 : (value + 2) >> 2; };
    v[0] = rescale((sum[0] + sum[3]) + (sum[1] + sum[2]));
    v[4 * STEP] = rescale((sum[0] + sum[3]) - (sum[1] + sum[2]));

    const int outer = sum[0] - sum[3], inner = sum[1] - sum[2];
    const int rotated = (outer + inner) * fixed(0.541196100, 13) + HALF;
    v[2 * STEP] = (rotated + outer * fixed(0.765366865, 13)) >> SHIFT;
    v[6 * STEP] = (rotated - inner * fixed(1.847759065, 13)) >> SHIFT;

    const int a = odd[0], b = odd[1], c = odd[2], d = odd[3];
    const int shared = ((a + c) + (b + d)) * fixed(1.175875602, 13) + HALF;
    const int ad = (a + d) * -fixed(0.899976223, 13), bc = (b + c) * -fixed(2.562915447, 13);
    const int ac = shared - (a + c) * fixed(0.390180644, 13);
    const int bd = shared - (b + d) * fixed(1.961570560, 13);
    v[STEP] = (a * fixed(1.501321110, 13) + ad + ac) >> SHIFT;
    v[3 * STEP] = (b * fixed(3.072711026, 13) + bc + bd) >> SHIFT;
    v[5 * STEP] = (c * fixed(2.053119869, 13) + bc + ac) >> SHIFT;
    v[7 * STEP] = (d * fixed(0.298631336, 13) + ad + bd) >> SHIFT;
}

struct block_outline {
    int dc;           /* Quantised. */
    uint64_t nonzero; /* The AC coefficients that survive quantising, from the highest bit down. */
};

/* `zigzag` is a block's coefficients, not yet quantised. Stores them, in 16 bits each. */
__device__ __forceinline__ block_outline store_block(block_words &blocks,
                                                     const block_tables &tables,
                                                     const int (&zigzag)[64])
{
    uint32_t zeros[2] = {};
#pragma unroll
    for (int i = 1; i < 64; i++) { /* Shifts in the sign of each difference. */
        uint32_t &half = zeros[(i - 1) / 32];
        half = __funnelshift_l(abs(zigzag[i]) - tables.half_steps[i], half, 1);
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        blocks[i][threadIdx.x] = __byte_perm(zigzag[2 * i], zigzag[2 * i + 1], 0x5410);
    return {tables.quantise(0, zigzag[0]), (uint64_t)~zeros[0] << 32 | ~zeros[1] << 1};
}

/* Replaces the samples of this thread's block with its coefficients. */
__device__ __forceinline__ block_outline transform_block(block_words &blocks,
                                                         const block_tables &tables)
{
    int v[64], zigzag[64];
#pragma unroll
    for (int i = 0; i < 64; i++)
        v[i] = (int)__byte_perm(blocks[i / 4][threadIdx.x], 0, 0x4440 + i % 4);
#pragma unroll
    for (int row = 0; row < 8; row++)
        forward_dct<1>(v + 8 * row);
#pragma unroll
    for (int column = 0; column < 8; column++)
        forward_dct<8>(v + column);
#pragma unroll
    for (int i = 0; i < 64; i++)
        zigzag[zigzag_index(i / 8, i % 8)] = v[i];
    zigzag[0] -= 64 * 128; /* JPEG takes 128 off every sample, which changes only their sum. */
    return store_block(blocks, tables, zigzag);
}

/* The longest DC entry has 22 bits, and the longest AC entry 26. */
constexpr int MAX_BLOCK_WORDS = (22 + 63 * 26) / 32 + 1;

/* Collects bits in words, highest bit first. */
struct bit_writer {
    uint32_t *words;
    uint32_t count = 0;  /* Of bits. */
    uint32_t latest = 0; /* The last 32 of them. */

    __device__ __forceinline__ void put(uint32_t entry, uint32_t value = 0)
    {
        const uint32_t length = entry % (1 << LENGTH_BITS), before = count;
        const uint32_t pushed_out = __funnelshift_l(latest, 0, length);
        latest = latest << length | entry >> LENGTH_BITS | value;
        count += length;
        if (count / 32 != before / 32)
            words[before / 32] = __funnelshift_r(latest, pushed_out, count);
    }

    /* `symbols` has an entry for each size of value, STEP apart. JPEG writes a negative value as
     * its magnitude with the bits inverted. */
    template <int STEP>
    __device__ __forceinline__ void put_value(const uint32_t *symbols, int value)
    {
        const int size = 32 - __clz(abs(value));
        put(symbols[size * STEP], (value < 0 ? value - 1 : value) & ((1U << size) - 1));
    }

    /* Stores the last word, filled up with zeros. */
    __device__ __forceinline__ void flush()
    {
        words[count / 32] = __funnelshift_r(0, latest, count);
    }
};

/* Codes this thread's block into `words`, and returns the number of bits. */
__device__ __forceinline__ uint32_t code_block(uint32_t *words, const block_words &blocks,
                                               const block_tables &tables, int dc_difference,
                                               uint64_t nonzero)
{
    bit_writer writer = {words};
    writer.put_value<1>(tables.symbols + DC_SYMBOLS, dc_difference);
    unsigned index = 0;
    while (nonzero) {
        int run = __clzll((long long)nonzero);
        nonzero <<= run + 1;
        index += run + 1;
#pragma unroll 1
        for (; run >= 16; run -= 16)
            writer.put(tables.symbols[SIXTEEN_ZEROS]);
        const auto coefficient = (int16_t)(blocks[index / 2][threadIdx.x] >> index % 2 * 16);
        writer.put_value<16>(tables.symbols + run, tables.quantise((int)index, coefficient));
    }
    if (index < 63)
        writer.put(tables.symbols[END_OF_BLOCK]);
    writer.flush();
    return writer.count;
}
