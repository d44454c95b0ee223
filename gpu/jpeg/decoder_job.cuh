/* How the device decodes a baseline JPEG, and what its kernels hand to one another.
 *
 * The host has cut the coded data into pieces (codec/jpeg/scan.h). A piece's *entry* is the
 * decoder's state there: the bit at which its first 8x8 block starts, and that block's place in the
 * MCU. To *walk* a piece is to read its Huffman codes from an entry, which gives its *exit*: the
 * next piece's entry. The first two kernels break that serial dependency. A *leader* is the first
 * piece of a restart interval, so its entry is known. A span is 8 pieces, and a group is 32 spans.
 *
 *   decoder_guess.cu   for each piece: its entry, found by guessing. That is enough for photographs
 *   decoder_search.cu  for each span, if guessing failed: every entry that it could have, and
 *                      where each of them leads
 *   decoder_index.cu   for each piece: where its 8x8 blocks start, and their DC coefficients
 *   decoder.cu         for each 8x8 block: its other coefficients, and its samples
 *   decoder_colour.cu  for each pixel: RGB
 *
 * The first two may be wrong. The third checks that each piece ends where the next begins, and that
 * every code is valid. */
#pragma once

#include "gpu/jpeg/decoder.h"
#include "gpu/jpeg/decoder_bits.cuh"

constexpr uint32_t PIECE_BITS = JPEG_PIECE_BYTES * 8;
constexpr uint32_t SPAN_PIECES = 8, GROUP_SPANS = 32, GROUP_PIECES = SPAN_PIECES * GROUP_SPANS;
constexpr uint32_t MAX_PATHS = GROUP_PIECES;

/* Blocks, and the sum of their DC differences for each component. Sums wrap, as libjpeg's do. */
struct alignas(16) tally {
    uint32_t blocks, dc[3];
};

struct jpeg_group {
    /* From guessing: whether its pieces agree among themselves, and the next group's entry. */
    uint32_t agrees, guessed_exit;
    /* The next group's entry, according to the search and to the final walk. Both start as
     * JPEG_UNKNOWN_ENTRY, and later groups poll until they are set. */
    uint32_t searched_exit, exit;
    /* The sum from the group's last leader on, or of the whole group. Set before `exit`. */
    tally tail;
};

/* A path is the entries of a span's pieces, and then the next span's. They are sorted by the
 * first. */
struct jpeg_span {
    uint32_t path_count;
    uint16_t entries[SPAN_PIECES + 1][MAX_PATHS];
};

struct jpeg_progress {
    uint32_t guessed_groups; /* The number at the start that need no search. */
    uint32_t indexed_groups; /* An atomic counter that hands groups to thread blocks. */
};

struct alignas(8) jpeg_block {
    uint32_t bit; /* Of its first AC code. */
    int dc;
};

struct jpeg_job {
    jpeg_frame frame;
    uint32_t luma_blocks, interval_blocks;
    uint32_t piece_count, span_count, group_count, data_bits;
    const jpeg_tables *tables;
    const jpeg_piece *pieces;
    const uint32_t *words;

    uint16_t *guesses; /* Each piece's entry. */
    jpeg_span *spans;
    jpeg_group *groups;
    jpeg_progress *progress;
    jpeg_block *blocks; /* In the file's order. */
    uint32_t *doubtful;
};

cudaError_t jpeg_launch_guess(const jpeg_job &job, cudaStream_t stream);
cudaError_t jpeg_launch_search(const jpeg_job &job, cudaStream_t stream);
cudaError_t jpeg_launch_index(const jpeg_job &job, cudaStream_t stream);

using code_tables = jpeg_codes[2][2];

/* Whether a block that has advanced to `k`, which is 64 or more, ended as a block may. */
__device__ inline bool is_valid_end(uint32_t k)
{
    return k == 64 || k > JPEG_END_OF_BLOCK;
}

struct walk_result {
    uint32_t exit; /* The entry at `end`. */
    uint32_t codes;
    bool valid; /* False if a block was invalid, as is common after a wrong entry. */
};

/* Walks the blocks that start from `entry` at bit `start`, and before bit `end`. For each it calls
 * visit(place in the MCU, its DC code, the bits that start with that code, the bit after them),
 * and stops short if that says false.
 *
 * It is one loop over codes, and not one over blocks with another inside, so that the lanes of a
 * warp need not wait for each other's blocks. */
template <typename Visit>
__device__ __forceinline__ walk_result walk(const jpeg_job &job, const code_tables &tables,
                                            uint32_t start, uint32_t end, uint32_t entry,
                                            Visit visit)
{
    bit_reader reader(job.words, start + entry / 8);
    uint32_t place = entry % 8, k = 0, codes = 0;
    bool valid = true;
    for (; k > 0 || reader.bit < end; codes++) {
        const uint32_t bits = reader.peek();
        const uint32_t code = jpeg_look_up(&tables[place >= job.luma_blocks][k > 0], bits);
        if (k == 0 && !visit(place, code, bits, reader.bit + jpeg_code_length(code)))
            break;
        reader.skip(jpeg_code_length(code));
        k += jpeg_code_advance(code);
        if (k >= 64) {
            valid &= is_valid_end(k);
            place = place + 1 == job.frame.mcu_blocks ? 0 : place + 1;
            k = 0;
        }
    }
    return {jpeg_entry(reader.bit - end, place), codes, valid};
}

__device__ __forceinline__ walk_result walk(const jpeg_job &job, const code_tables &tables,
                                            uint32_t start, uint32_t end, uint32_t entry)
{
    return walk(job, tables, start, end, entry,
                [](uint32_t, uint32_t, uint32_t, uint32_t) { return true; });
}
