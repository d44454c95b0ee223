/* `fast`: one block of codec/png/deflate_block.h for each strip. A strip is small enough to stay in
 * the cache through four sweeps: filter, find runs, count tokens, pack bits. This is the body of
 * encode_fast.c and of encode_fast_avx2.c, which each compile it for their own processor. */
#pragma once

#include <libdeflate.h>
#include <string.h>

#include "codec/png/deflate_block.h"
#include "codec/png/encode_rows.h"

enum {
    STRIP_BYTES = 192 << 10,
    GROUP = 64,         /* Bytes that one word of flags describes. */
    SLACK = 3 * GROUP,  /* What finding runs may touch past the end of the bytes or the tokens. */
    SAMPLE_BYTES = 128, /* Taken from one row of a band before moving to the next. */
    COUNTERS = 8,       /* For each token, since adding twice in a row to one counter stalls. */
};

/* Nearly all of a smooth picture's residuals are small, from -8 to 7. Two of those travel as one
 * token, which halves the counting and the packing and leaves the file as it would have been. */
enum { SMALL_VALUES = 16, PAIRS = SMALL_VALUES * SMALL_VALUES, TOKENS = DEFLATE_TOKENS + PAIRS };

/* The including file defines these, for GROUP bytes. Bit i of the first says that bytes[i] equals
 * bytes[i - 1]. The second says that all of them, read as signed, are from -8 to 7. */
static inline uint64_t repeats_at(const uint8_t *bytes);
static inline bool are_small(const uint8_t *bytes);

static inline uint8_t residual_cost(uint8_t residual)
{
    const uint8_t magnitude = png_magnitude(residual);
    const uint8_t capped = MIN(magnitude, PNG_COST_CAP),
                  surcharge = residual ? PNG_COST_SURCHARGE : 0;
    return capped + surcharge;
}

static inline __attribute__((always_inline)) uint32_t sample_cost(const uint8_t *row,
                                                                  const uint8_t *above,
                                                                  ptrdiff_t pixel, ptrdiff_t size,
                                                                  enum png_filter filter)
{
    uint16_t cost = 0;
    for (ptrdiff_t i = 0; i < size; i++)
        cost +=
            residual_cost(row[i] - png_predict(filter, row[i - pixel], above[i], above[i - pixel]));
    return cost;
}

static enum png_filter choose_filter(const struct png_strip *strip, int top, int rows)
{
    const ptrdiff_t size = (ptrdiff_t)shape_row_bytes(strip->image->shape);
    const ptrdiff_t pixel = shape_pixel_bytes(strip->image->shape);
    uint32_t costs[PNG_FILTERS] = {0};
    int y = top + rows - 1;
    for (ptrdiff_t x = pixel; x < size; x += SAMPLE_BYTES) {
        const uint8_t *row = image_row(strip->image, y) + x, *above = png_row_above(strip, y) + x;
        const ptrdiff_t sample = MIN(size - x, SAMPLE_BYTES);
        costs[PNG_SUB] += sample_cost(row, above, pixel, sample, PNG_SUB);
        costs[PNG_UP] += sample_cost(row, above, pixel, sample, PNG_UP);
        costs[PNG_AVERAGE] += sample_cost(row, above, pixel, sample, PNG_AVERAGE);
        costs[PNG_PAETH] += sample_cost(row, above, pixel, sample, PNG_PAETH);
        y = y > top ? y - 1 : top + rows - 1;
    }
    return png_cheapest_filter(costs);
}

static void filter_strip(uint8_t *out, const struct png_strip *strip)
{
    const int bottom = strip->top + strip->rows;
    for (int top = strip->top; top < bottom; top += PNG_BAND_ROWS) {
        const int rows = MIN(bottom - top, PNG_BAND_ROWS);
        const enum png_filter filter = choose_filter(strip, top, rows);
        for (int y = top; y < top + rows; y++, out += png_filtered_row_bytes(strip->image->shape))
            png_filter_row(out, strip, y, filter);
    }
}

/* The literal that a pair's token holds at `place`, 0 or 1. */
static inline uint8_t literal_of_pair(int pair, int place)
{
    const int low_bits = (place ? pair / SMALL_VALUES : pair) % SMALL_VALUES;
    return (uint8_t)(low_bits < SMALL_VALUES / 2 ? low_bits : low_bits - SMALL_VALUES);
}

/* Appends the tokens for `count` literals, and returns their end. It converts a whole group
 * whatever `count` is, since a loop of fixed length has no branch to mispredict. Later tokens
 * overwrite the surplus. */
static inline uint16_t *put_literals(uint16_t *restrict out, const uint8_t *bytes, size_t count,
                                     bool small)
{
    if (!small) {
        for (int i = 0; i < GROUP; i++)
            out[i] = bytes[i];
        return out + count;
    }
    for (size_t i = 0; i < GROUP / 2; i++) {
        uint16_t two;
        memcpy(&two, bytes + 2 * i, sizeof two);
        out[i] = DEFLATE_TOKENS | (two & 0x0f) | (two >> 4 & 0xf0);
    }
    out[count / 2] = bytes[count & ~1U];
    return out + (count + 1) / 2;
}

static inline uint16_t *put_run(uint16_t *out, size_t length)
{
    for (; length > DEFLATE_MAX_RUN; out++) {
        const size_t piece = MIN(length - DEFLATE_MIN_RUN, DEFLATE_MAX_RUN);
        *out = (uint16_t)deflate_run_token((int)piece);
        length -= piece;
    }
    *out = (uint16_t)deflate_run_token((int)length);
    return out + 1;
}

/* The groups that cover the bytes and at least one byte of padding, at which any run ends. */
static size_t groups_for(size_t bytes)
{
    return bytes / GROUP + 1;
}

/* Sets a bit for each byte that belongs to a run. Also writes to the word on each side of the
 * flags, to bytes[-1] and to SLACK bytes after the last. */
static void find_runs(uint64_t *flags, uint8_t *bytes, size_t size)
{
    /* No run may reach outside the strip. */
    bytes[-1] = (uint8_t)~bytes[0];
    for (size_t i = 0; i < SLACK; i++)
        bytes[size + i] = (uint8_t)(bytes[size - 1] + 1 + i);

    const ptrdiff_t groups = (ptrdiff_t)groups_for(size);
    flags[-1] = flags[groups] = 0;
    for (ptrdiff_t g = 0; g < groups; g++)
        flags[g] = repeats_at(bytes + g * GROUP);
    /* As png_long_runs(), with all the words taken as one long row of bits. */
    for (int reach = 1; reach < PNG_SHORTEST_RUN; reach *= 2)
        for (ptrdiff_t g = 0; g < groups; g++)
            flags[g] &= flags[g] >> reach | flags[g + 1] << (GROUP - reach);
    for (int reach = 1; reach < PNG_SHORTEST_RUN; reach *= 2)
        for (ptrdiff_t g = groups - 1; g >= 0; g--)
            flags[g] |= flags[g] << reach | flags[g - 1] >> (GROUP - reach);
}

/* Turns bytes into literals and runs, and returns the number of tokens. Its own data is all in the
 * cache, so meanwhile it prefetches `upcoming`, the next strip's pixels. */
static size_t tokenise(uint16_t *tokens, const uint8_t *bytes, const uint64_t *in_runs, size_t size,
                       struct bytes upcoming)
{
    uint16_t *out = tokens;
    size_t at = 0, run = 0; /* `run` counts the bytes of one that is still open. */
    for (; at <= size; at += GROUP) {
        uint64_t covered = in_runs[at / GROUP];
        if (at < upcoming.size)
            __builtin_prefetch(upcoming.data + at, 0, 2);
        if (covered == UINT64_MAX) {
            run += GROUP;
            continue;
        }
        int done = __builtin_ctzll(~covered);
        if (run + (size_t)done)
            out = put_run(out, run + (size_t)done);
        run = 0;

        /* Each stretch of set bits is a run. Adding a stretch's lowest bit to the word clears the
         * stretch and sets the bit after it, which tells where the run ends. */
        covered &= covered + 1;
        const bool small = are_small(bytes + at) && at + GROUP <= size;
        int end = GROUP;
        while (covered) {
            const int start = __builtin_ctzll(covered);
            const uint64_t carried = covered + (covered & -covered);
            if (!carried) {
                end = start;
                run = (size_t)(GROUP - start);
                break;
            }
            out = put_literals(out, bytes + at + done, (size_t)(start - done), small);
            done = __builtin_ctzll(carried);
            *out++ = (uint16_t)deflate_run_token(done - start);
            covered &= carried;
        }
        out = put_literals(out, bytes + at + done, (size_t)(end - done), small);
    }
    return (size_t)(out - tokens) - (at - size); /* Less the padding's literals. */
}

static void count_tokens(uint32_t *counts, const uint16_t *tokens, size_t size)
{
    enum { SKEW = 8 }; /* Keeps a token's counters in different sets of the cache. */
    uint32_t partial[COUNTERS][TOKENS + SKEW] = {{0}};
    size_t i = 0;
    for (; i + COUNTERS <= size; i += COUNTERS)
        for (size_t c = 0; c < COUNTERS; c++)
            partial[c][tokens[i + c]]++;
    for (; i < size; i++)
        partial[0][tokens[i]]++;
    for (int token = 0; token < TOKENS; token++) {
        counts[token] = 0;
        for (int c = 0; c < COUNTERS; c++)
            counts[token] += partial[c][token];
    }
    for (int pair = 0; pair < PAIRS; pair++)
        for (int place = 0; place < 2; place++)
            counts[literal_of_pair(pair, place)] += counts[DEFLATE_TOKENS + pair];
}

/* Holds fewer than 8 bits between calls. */
struct bit_writer {
    uint8_t *out;
    uint64_t bits;
    uint32_t count;
};

enum { MOST_BITS_AT_ONCE = 56 };

static inline void write_bits(struct bit_writer *writer, uint64_t bits, uint32_t count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->out, &writer->bits, sizeof writer->bits);
    writer->out += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

/* A code with its bits at the top of a word, and their count in the lowest byte. write_batch() then
 * needs one load for each token: it shifts by the word, ORs the word in, and adds the word to get
 * the total count. The counts that get ORed in too stay in the lowest byte, which is discarded. */
typedef uint64_t raised_code;

static inline raised_code raise_code(struct deflate_bits bits)
{
    return bits.count ? (uint64_t)bits.value << (64 - bits.count) | bits.count : 0;
}

static inline struct deflate_bits join_bits(struct deflate_bits first, struct deflate_bits second)
{
    return (struct deflate_bits){first.value | second.value << first.count,
                                 first.count + second.count};
}

/* Writes `size` tokens with one store, unless their codes are too long for that. */
static inline __attribute__((always_inline)) bool write_batch(struct bit_writer *writer,
                                                              const raised_code *codes,
                                                              const uint16_t *tokens, size_t size)
{
    uint64_t bits = 0, sum = 0;
    for (size_t i = 0; i < size; i++) {
        const raised_code code = codes[tokens[i]];
        bits = bits >> code % 64 | code;
        sum += code;
    }
    const uint32_t count = (uint8_t)sum;
    if (__builtin_expect(count > MOST_BITS_AT_ONCE, 0))
        return false;
    write_bits(writer, bits >> (64 - count), count);
    return true;
}

static inline __attribute__((always_inline)) void write_tokens(struct bit_writer *writer,
                                                               const raised_code *codes,
                                                               const uint16_t *tokens, size_t size,
                                                               size_t batch)
{
    for (const uint16_t *end = tokens + size; tokens < end;) {
        while ((size_t)(end - tokens) >= batch && write_batch(writer, codes, tokens, batch))
            tokens += batch;
        for (const uint16_t *stop = tokens + MIN((size_t)(end - tokens), batch); tokens < stop;
             tokens++)
            write_batch(writer, codes, tokens, 1);
    }
}

static size_t write_block(uint8_t *out, const uint16_t *tokens, size_t size)
{
    uint32_t counts[TOKENS];
    struct deflate_block block;
    struct deflate_scratch scratch;
    count_tokens(counts, tokens, size);
    deflate_plan_block(&block, counts, &scratch);
    raised_code codes[TOKENS];
    size_t token_bits = 0;
    for (int token = 0; token < DEFLATE_TOKENS; token++) {
        codes[token] = raise_code(block.tokens[token]);
        token_bits += (size_t)counts[token] * block.tokens[token].count;
    }
    for (int pair = 0; pair < PAIRS; pair++)
        codes[DEFLATE_TOKENS + pair] = raise_code(join_bits(
            block.tokens[literal_of_pair(pair, 0)], block.tokens[literal_of_pair(pair, 1)]));

    struct bit_writer writer = {.out = out};
    for (uint32_t bit = 0; bit < block.header.bit_count; bit += 32)
        write_bits(&writer, block.header.words[bit / 32], MIN(block.header.bit_count - bit, 32));
    /* Choose a batch that averages at most 32 bits, so that few overflow MOST_BITS_AT_ONCE. */
    if (token_bits < 4 * size)
        write_tokens(&writer, codes, tokens, size, 8);
    else
        write_tokens(&writer, codes, tokens, size, 4);
    write_bits(&writer, block.end.value, block.end.count + DEFLATE_STORED_HEADER_BITS);

    const uint32_t stored_length = DEFLATE_STORED_LENGTH;
    uint8_t *end = mempcpy(writer.out + (writer.count > 0), &stored_length, sizeof stored_length);
    return (size_t)(end - out);
}

/* Scratch memory holds the filtered bytes with padding on each side, then a flag for each byte that
 * is in a run, then the tokens. */
static size_t flags_offset(size_t bytes)
{
    return GROUP + round_up(bytes + SLACK, GROUP) + GROUP;
}

static size_t tokens_offset(size_t bytes)
{
    return flags_offset(bytes) + round_up((groups_for(bytes) + 1) * sizeof(uint64_t), GROUP);
}

static size_t scratch_bytes(size_t bytes)
{
    return tokens_offset(bytes) + (bytes + SLACK) * sizeof(uint16_t);
}

static struct bytes rows_below(const struct png_strip *strip)
{
    const struct image *image = strip->image;
    const int bottom = strip->top + strip->rows;
    return (struct bytes){image_row(image, bottom),
                          (size_t)(image->shape.height - bottom) * image->stride};
}

static size_t compress_strip(const struct png_strip *strip, uint8_t *out, uint32_t *adler)
{
    const size_t size = (size_t)strip->rows * png_filtered_row_bytes(strip->image->shape);
    uint8_t *bytes = strip->scratch + GROUP;
    uint64_t *in_runs = (uint64_t *)(strip->scratch + flags_offset(size));
    uint16_t *tokens = (uint16_t *)(strip->scratch + tokens_offset(size));
    filter_strip(bytes, strip);
    *adler = libdeflate_adler32(1, bytes, size);
    find_runs(in_runs, bytes, size);
    return write_block(out, tokens, tokenise(tokens, bytes, in_runs, size, rows_below(strip)));
}

#define PNG_FAST_COMPRESSOR                                                                       \
    {                                                                                             \
        .strip_bytes = STRIP_BYTES, .scratch_bytes = scratch_bytes, .bound = deflate_block_bound, \
        .compress = compress_strip                                                                \
    }
