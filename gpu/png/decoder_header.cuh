/* One thread reads the header of a dynamic deflate block (RFC 1951, 3.2.7). The header lists the
 * lengths of the block's codewords, in a small Huffman code of its own: the header code. */
#pragma once

#include "gpu/png/decoder_job.cuh"

enum block_type { STORED_BLOCK, FIXED_BLOCK, DYNAMIC_BLOCK };
constexpr uint32_t BLOCK_TYPE_BITS = 3; /* With the mark of the final block, which comes first. */
constexpr uint32_t HEADER_COUNTS_BITS = 17;

constexpr int MAX_CODEWORD_BITS = 15, END_SYMBOL = 256;
constexpr int USED_LITERALS = 286,
              USED_DISTANCES = 30; /* "Literals" include lengths and the end. */
constexpr int LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32;

/* A codeword of n bits takes 2^-n of all bit patterns, and a complete code takes them all. */
constexpr uint32_t CODE_SPACE = 1 << MAX_CODEWORD_BITS, HEADER_CODE_SPACE = 1 << 7;

/* The 32 bits from `position` on. */
__device__ __forceinline__ uint32_t peek(const uint32_t *words, uint32_t position)
{
    return __funnelshift_r(words[position / 32], words[position / 32 + 1], position);
}

__device__ __forceinline__ uint32_t low_bits(uint32_t bits, uint32_t count)
{
    return bits & ~(~0U << count);
}

/* The lengths of the header code's codewords, three bits each. `counts` is the header's first 17
 * bits, and `listed` what follows them. */
__device__ __forceinline__ uint64_t header_code_lengths(uint32_t counts, uint64_t listed)
{
    return listed & ~(~0ULL << 3 * (4 + (counts >> 13 & 15)));
}

/* The header code, small enough for registers. Codewords are assigned in order of length and then
 * of symbol, so as 7-bit numbers those of one length are a range. Byte n of each word is about
 * the codewords of n bits or fewer. */
class header_code
{
    static constexpr int SYMBOLS = 19, WORD_SYMBOLS = 12;
    static constexpr uint64_t EACH_BYTE = 0x0101010101010101;
    uint64_t ends = 0, counts = 0;
    uint64_t sorted[2] = {}; /* The symbols in the order of their codewords, five bits each. */

    /* They are listed in the order 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, ... 1, 15. */
    __device__ static uint32_t length_of(uint64_t lengths, int s)
    {
        return lengths >> 3 * (s >= 16  ? s - 16
                               : s == 0 ? 3
                               : s >= 8 ? 2 * s - 12
                                        : 19 - 2 * s) &
               7;
    }

    __device__ static uint32_t byte_at(uint64_t word, uint32_t index)
    {
        return word >> 8 * index & 255;
    }

  public:
    /* False unless the code is complete. */
    __device__ bool build(uint64_t lengths)
    {
        uint32_t space = 0;
#pragma unroll
        for (int s = 0; s < SYMBOLS; s++) {
            if (const uint32_t length = length_of(lengths, s)) {
                space += HEADER_CODE_SPACE >> length;
                ends += (uint64_t)(HEADER_CODE_SPACE >> length) << 8 * length;
                counts += 1ULL << 8 * length;
            }
        }
        if (space != HEADER_CODE_SPACE)
            return false;
        ends *= EACH_BYTE; /* Prefix sums. */
        counts *= EACH_BYTE;
        uint64_t next_ranks = counts << 8;
#pragma unroll
        for (int s = 0; s < SYMBOLS; s++) {
            if (const uint32_t length = length_of(lengths, s)) {
                const uint32_t rank = byte_at(next_ranks, length);
                next_ranks += 1ULL << 8 * length;
                if (rank < WORD_SYMBOLS)
                    sorted[0] |= (uint64_t)s << 5 * rank;
                else
                    sorted[1] |= (uint64_t)s << 5 * (rank - WORD_SYMBOLS);
            }
        }
        return true;
    }

    /* The symbol that `bits` start with. Its length is the number of ranges that end at or before
     * the codeword, and one subtraction compares it with all eight. */
    __device__ uint32_t decode(uint32_t bits, uint32_t &length) const
    {
        const uint32_t codeword = __brev(bits) >> 25;
        length = __popcll(((codeword + 128) * EACH_BYTE - ends) & 128 * EACH_BYTE);
        const uint32_t rank =
            byte_at(counts, length - 1) + ((codeword - byte_at(ends, length - 1)) >> (7 - length));
        return (rank < WORD_SYMBOLS ? sorted[0] >> 5 * rank
                                    : sorted[1] >> 5 * (rank - WORD_SYMBOLS)) &
               31;
    }
};

/* Returns the position after the header, or 0 unless zlib would accept it. Calls `note(symbol,
 * length)` for each codeword, with the distances numbered from LITERAL_SYMBOLS. */
template <typename Note>
__device__ uint32_t read_dynamic_header(const uint32_t *words, uint32_t position, Note note)
{
    enum { REPEAT = 16, FEW_ZEROS = 17, MANY_ZEROS = 18 };
    const uint32_t counts = peek(words, position);
    const uint32_t literals = 257 + (counts >> 3 & 31), distances = 1 + (counts >> 8 & 31);
    position += HEADER_COUNTS_BITS;
    const uint64_t listed = peek(words, position) | (uint64_t)peek(words, position + 32) << 32;
    position += 3 * (4 + (counts >> 13 & 15));
    header_code code;
    if (literals > USED_LITERALS || distances > USED_DISTANCES ||
        !code.build(header_code_lengths(counts, listed)))
        return 0;

    uint32_t literal_space = 0, distance_space = 0, distance_codewords = 0, length = 0;
    bool has_end = false;
    for (uint32_t entry = 0; entry < literals + distances;) {
        const uint32_t bits = peek(words, position);
        uint32_t used, last = entry + 1;
        const uint32_t symbol = code.decode(bits, used);
        if (symbol >= REPEAT) {
            const uint32_t extra = symbol == REPEAT ? 2 : symbol == FEW_ZEROS ? 3 : 7;
            last = entry + (symbol == MANY_ZEROS ? 11 : 3) + low_bits(bits >> used, extra);
            used += extra;
            if (last > literals + distances || (symbol == REPEAT && entry == 0))
                return 0;
        }
        position += used;
        length = symbol < REPEAT ? symbol : symbol == REPEAT ? length : 0;
#pragma unroll 1
        for (; length > 0 && entry < last; entry++) {
            const bool is_distance = entry >= literals;
            literal_space += is_distance ? 0 : CODE_SPACE >> length;
            distance_space += is_distance ? CODE_SPACE >> length : 0;
            distance_codewords += is_distance;
            has_end |= entry == END_SYMBOL;
            note(is_distance ? entry - literals + LITERAL_SYMBOLS : entry, length);
        }
        entry = last;
        if (literal_space > CODE_SPACE) /* Where random bits soon end up. */
            return 0;
    }
    /* A block may have no distance codeword, or just one, of one bit. */
    const bool few =
        distance_codewords <= 1 && distance_space == distance_codewords * CODE_SPACE / 2;
    return has_end && literal_space == CODE_SPACE && (few || distance_space == CODE_SPACE)
               ? position
               : 0;
}
