/* A deflate block's two Huffman codes as tables in shared memory, and reading one token by them. */
#pragma once

#include "gpu/png/decoder_header.cuh"

constexpr int WALK_THREADS = 256; /* In every thread block that uses these tables. */
constexpr uint32_t MAX_TOKEN_BITS = 15 + 5 + 15 + 13; /* Two codewords, each with extra bits. */

/* What a codeword means. From the lowest byte up: its length with its extra bits; its own length,
 * and these flags; and in two bytes, the value to which the extra bits are added. */
constexpr uint32_t IS_COPY = 1 << 12, IS_END = 1 << 13, IS_INVALID = 1 << 14;
constexpr uint32_t INVALID_MEANING = IS_INVALID | 1;

__device__ inline uint32_t make_meaning(uint32_t length, uint32_t base, uint32_t extra_bits = 0)
{
    return base << 16 | length << 8 | (length + extra_bits);
}

/* The tables of RFC 1951, 3.2.5. */
__device__ inline uint32_t literal_meaning(uint32_t symbol, uint32_t length)
{
    if (symbol <= END_SYMBOL)
        return make_meaning(length, symbol) | (symbol == END_SYMBOL ? IS_END : 0);
    if (symbol >= USED_LITERALS)
        return INVALID_MEANING;
    if (symbol == USED_LITERALS - 1)
        return make_meaning(length, 258) | IS_COPY;
    const uint32_t index = symbol - END_SYMBOL - 1, extra = max(index / 4, 1U) - 1;
    return make_meaning(length, 3 + ((index - 4 * extra) << extra), extra) | IS_COPY;
}

__device__ inline uint32_t distance_meaning(uint32_t symbol, uint32_t length)
{
    const uint32_t extra = max(symbol / 2, 1U) - 1;
    return symbol < USED_DISTANCES
               ? make_meaning(length, 1 + ((symbol - 2 * extra) << extra), extra)
               : INVALID_MEANING;
}

/* Codewords of up to QUICK_BITS take one look-up. The others are found by their length: as 15-bit
 * numbers, the codewords of each length are a range. */
template <int SYMBOLS, int QUICK_BITS> struct code_table {
    uint32_t quick[1 << QUICK_BITS]; /* Zero for a longer codeword. */
    uint32_t sorted[SYMBOLS];        /* Meanings, in the order of their codewords. */
    /* For the codewords of n bits or fewer: where their range ends, and how many they are. */
    uint32_t ends[MAX_CODEWORD_BITS + 1], counts[MAX_CODEWORD_BITS + 1];

    /* For one warp, in which lane n handles the codewords of n bits. Leaves symbols in `sorted`. */
    __device__ void sort(const uint8_t *lengths)
    {
        const uint32_t length = threadIdx.x % WARP;
        uint32_t count = 0;
#pragma unroll 16
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            count += length > 0 && lengths[symbol] == length;
        const uint32_t end = warp_running_sum(count * (CODE_SPACE >> length));
        uint32_t rank = warp_running_sum(count) - count;
        if (length <= MAX_CODEWORD_BITS) {
            ends[length] = end;
            counts[length] = rank + count;
        }
#pragma unroll 16
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            if (length > 0 && lengths[symbol] == length)
                sorted[rank++] = symbol;
    }

    template <typename Meaning> __device__ void explain(const uint8_t *lengths, Meaning meaning)
    {
        for (uint32_t i = threadIdx.x; i < counts[MAX_CODEWORD_BITS]; i += WALK_THREADS)
            sorted[i] = meaning(sorted[i], lengths[sorted[i]]);
    }

    /* The codeword is known to have at least SHORTEST bits. `otherwise` is for over LONGEST. */
    template <int SHORTEST, int LONGEST>
    __device__ __forceinline__ uint32_t search(uint32_t bits, uint32_t otherwise) const
    {
        const uint32_t codeword = __brev(bits) >> (32 - MAX_CODEWORD_BITS);
        int length = SHORTEST;
#pragma unroll
        for (int n = SHORTEST; n <= LONGEST; n++)
            length += codeword >= ends[n];
        if (length > LONGEST)
            return otherwise;
        return sorted[counts[length - 1] +
                      ((codeword - ends[length - 1]) >> (MAX_CODEWORD_BITS - length))];
    }

    __device__ void fill_quick()
    {
        for (uint32_t bits = threadIdx.x; bits < COUNT_OF(quick); bits += WALK_THREADS)
            quick[bits] = search<1, QUICK_BITS>(bits, 0);
    }

    __device__ __forceinline__ uint32_t look_up(uint32_t bits) const
    {
        const uint32_t meaning = quick[low_bits(bits, QUICK_BITS)];
        return meaning ? meaning : search<QUICK_BITS + 1, MAX_CODEWORD_BITS>(bits, INVALID_MEANING);
    }
};

struct token {
    uint32_t bits, bytes;
    uint32_t slot;  /* What is written to its slot: see SLOT_LITERAL. */
    uint32_t flags; /* IS_END, IS_INVALID or neither. */
};

struct block_codes {
    code_table<LITERAL_SYMBOLS, 11> literals;
    code_table<DISTANCE_SYMBOLS, 8> distances;
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    uint32_t after_header;

    /* `code` is as in struct place. Returns 0 for a bad header, and otherwise where it ends. Every
     * thread must call. */
    __device__ uint32_t load(const uint32_t *stream, uint32_t code)
    {
        __syncthreads();
        for (uint32_t s = threadIdx.x; s < COUNT_OF(lengths); s += WALK_THREADS)
            lengths[s] = code == FIXED_CODE ? fixed_length(s) : 0;
        __syncthreads();
        if (threadIdx.x == 0) {
            const auto note = [&](uint32_t symbol, uint32_t length) { lengths[symbol] = length; };
            after_header = code == FIXED_CODE ? code : read_dynamic_header(stream, code, note);
        }
        __syncthreads();
        if (!after_header)
            return 0;
        if (threadIdx.x / WARP == 0)
            literals.sort(lengths);
        else if (threadIdx.x / WARP == 1)
            distances.sort(lengths + LITERAL_SYMBOLS);
        __syncthreads();
        literals.explain(lengths, [](auto... both) { return literal_meaning(both...); });
        distances.explain(lengths + LITERAL_SYMBOLS,
                          [](auto... both) { return distance_meaning(both...); });
        __syncthreads();
        literals.fill_quick();
        distances.fill_quick();
        __syncthreads();
        return after_header;
    }

    __device__ __forceinline__ token read(const uint32_t *words, uint32_t position) const
    {
        uint32_t bits = peek(words, position);
        const uint32_t first = literals.look_up(bits);
        if (!(first & IS_COPY))
            return {first & 255, 1, SLOT_LITERAL | first >> 16, first & (IS_END | IS_INVALID)};
        const uint32_t bytes = value_of(first, bits);
        bits = peek(words, position + (first & 255));
        const uint32_t second = distances.look_up(bits);
        return {(first & 255) + (second & 255), bytes, SLOT_COPY + value_of(second, bits) - 1,
                second & IS_INVALID};
    }

  private:
    /* RFC 1951, 3.2.6. */
    __device__ static uint32_t fixed_length(uint32_t symbol)
    {
        return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < 288 ? 8 : 5;
    }

    __device__ __forceinline__ static uint32_t value_of(uint32_t meaning, uint32_t bits)
    {
        return (meaning >> 16) + (low_bits(bits, meaning & 31) >> (meaning >> 8 & 15));
    }
};
