#include "codec/jpeg/walk.h"

#include <pthread.h>

#include "codec/jpeg/cursor.h"

/* Steps over an end-of-block code, and returns how many more blocks it ends. */
static inline uint32_t read_run(struct cursor *at, uint32_t code)
{
    const uint32_t run = (1U << jpeg_code_size(code)) + jpeg_code_extra(code, whole_code_bits(at));
    skip(at, jpeg_code_length(code));
    return run - 1;
}

/* Reads the block's part of a DC scan, for the scan's `index`th component. */
static inline bool read_dc(struct jpeg_walk *walk, struct cursor *at, uint32_t index, int16_t *dc)
{
    const int unit = 1 << walk->scan.shift;
    if (walk->scan.refines) {
        *dc = (int16_t)(*dc | (int)(at->next >> 63) * unit);
        skip(at, 1);
        return true;
    }
    const uint32_t code = code_at(at, walk->codes[index]);
    const int value =
        (walk->predictions[index] += jpeg_code_value(code, whole_code_bits(at))) * unit;
    skip(at, jpeg_code_length(code));
    *dc = (int16_t)value;
    return jpeg_code_advance(code) == 1 && *dc == value;
}

static bool walk_dc_blocks(struct jpeg_walk *walk, uint32_t end)
{
    struct cursor at = cursor_at(walk->data, walk->bit);
    for (uint32_t block = walk->unit; block < end; block++) {
        const uint32_t x = block % walk->unit_columns, y = block / walk->unit_columns;
        int16_t *dc = walk->dc + jpeg_block_number(walk->frame, walk->components[0], x, y);
        if (!read_dc(walk, &at, 0, dc) || at.bit > *walk->interval_end)
            return false;
    }
    walk->bit = at.bit;
    return true;
}

static bool walk_dc_mcus(struct jpeg_walk *walk, uint32_t end)
{
    const uint32_t mcu_blocks = walk->frame->mcu_blocks, luma_blocks = mcu_blocks - 2;
    struct cursor at = cursor_at(walk->data, walk->bit);
    for (uint32_t mcu = walk->unit; mcu < end; mcu++) {
        for (uint32_t i = 0; i < walk->component_count; i++) {
            const uint32_t component = walk->components[i], after = luma_blocks + component;
            for (uint32_t place = component ? after - 1 : 0; place < after; place++)
                if (!read_dc(walk, &at, i, &walk->dc[mcu * mcu_blocks + place]))
                    return false;
        }
        if (at.bit > *walk->interval_end)
            return false;
    }
    walk->bit = at.bit;
    return true;
}

/* A band's first scan. Each code makes one coefficient non-zero, unless it stands for 16 zeros. */
static bool walk_first(struct jpeg_walk *walk, uint32_t end)
{
    const struct jpeg_codes *codes = walk->codes[0];
    const uint32_t before = walk->scan.first - 1U, last = walk->scan.last;
    const uint32_t limit = *walk->interval_end;
    struct cursor at = cursor_at(walk->data, walk->bit);
    uint32_t run = walk->run;
    for (uint32_t block = walk->unit; block < end; block++) {
        if (run > 0) {
            run--;
            walk->starts[block] = JPEG_IN_RUN;
            continue;
        }
        walk->starts[block] = at.bit;
        uint64_t found = 0;
        for (uint32_t k = before; k < last;) {
            const uint32_t code = code_at(&at, codes);
            k += jpeg_code_advance(code);
            if (k > last) {
                if (jpeg_code_advance(code) != JPEG_END_OF_BLOCK)
                    return false;
                run = read_run(&at, code);
                break;
            }
            found |= (uint64_t)(jpeg_code_size(code) != 0) << k;
            skip(&at, jpeg_code_length(code));
        }
        walk->masks[block] |= found;
        if (at.bit > limit)
            return false;
    }
    walk->bit = at.bit;
    walk->run = run;
    return true;
}

/* For each byte: the numbers of its set bits, one in each byte from the lowest; and their count. */
static struct {
    uint64_t numbers[256];
    uint8_t counts[256];
} set_bits;

static void fill_set_bits(void)
{
    for (unsigned byte = 0; byte < 256; byte++)
        for (uint64_t bit = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                set_bits.numbers[byte] |= bit << 8 * set_bits.counts[byte]++;
}

/* Lists the numbers of a mask's set bits, and returns their count. */
static inline uint32_t list_bits(uint8_t list[static 64], uint64_t mask)
{
    uint32_t count = 0;
    for (uint64_t base = 0; base < 64; base += 8, mask >>= 8) {
        store_le64(list + count, set_bits.numbers[mask & 255] + base * 0x0101010101010101);
        count += set_bits.counts[mask & 255];
    }
    return count;
}

/* One block's part of a refinement. A code's advance counts only coefficients that are still zero.
 * Each other one that it passes has a correction bit, which comes after the code. */
static inline bool refine_block(struct cursor *at, uint64_t *mask, uint32_t *run,
                                const struct jpeg_codes *codes, uint32_t first, uint32_t last)
{
    uint8_t zeros[64];
    const uint32_t zero_count = list_bits(zeros, ~*mask & jpeg_band_mask(first, last));
    uint32_t k = first, zeros_passed = 0, sizes = 0;
    uint64_t found = 0;
    while (k <= last) {
        const uint32_t code = code_at(at, codes), advance = jpeg_code_advance(code);
        if (zeros_passed + advance > zero_count) {
            if (advance != JPEG_END_OF_BLOCK)
                return false;
            *run = read_run(at, code);
            skip(at, (last + 1 - k) - (zero_count - zeros_passed));
            break;
        }
        zeros_passed += advance;
        const uint32_t reached = zeros[zeros_passed - 1];
        skip(at, reached + (jpeg_code_length(code) + 1 - k - advance));
        k = reached + 1;
        sizes |= jpeg_code_size(code);
        found |= (uint64_t)jpeg_code_size(code) << reached;
    }
    *mask |= found;
    return sizes <= 1;
}

/* Without an instruction for it, __builtin_popcountll() would be a call. */
static inline uint32_t count_bits(uint64_t mask)
{
    mask -= mask >> 1 & 0x5555555555555555;
    mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333);
    return (uint32_t)(((mask + (mask >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

static bool walk_refinement(struct jpeg_walk *walk, uint32_t end)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_set_bits);
    const struct jpeg_codes *codes = walk->codes[0];
    const uint32_t first = walk->scan.first, last = walk->scan.last, limit = *walk->interval_end;
    uint64_t *masks = walk->masks;
    uint32_t *starts = walk->starts;
    struct cursor at = cursor_at(walk->data, walk->bit);
    uint32_t run = walk->run;
    for (uint32_t block = walk->unit; block < end; block++) {
        if (run > 0) {
            run--;
            starts[block] = at.bit | JPEG_IN_RUN;
            skip(&at, count_bits(masks[block] & jpeg_band_mask(first, last)));
        } else {
            starts[block] = at.bit;
            if (!refine_block(&at, &masks[block], &run, codes, first, last))
                return false;
        }
        if (at.bit > limit)
            return false;
    }
    walk->bit = at.bit;
    walk->run = run;
    return true;
}

static bool walk_units(struct jpeg_walk *walk, uint32_t end)
{
    if (walk->scan.first == 0)
        return walk->component_count > 1 ? walk_dc_mcus(walk, end) : walk_dc_blocks(walk, end);
    return walk->scan.refines ? walk_refinement(walk, end) : walk_first(walk, end);
}

/* Only the padding of its last byte may be left of a restart interval. */
static bool end_interval(struct jpeg_walk *walk)
{
    const uint32_t end = *walk->interval_end++, spare_bits = end - walk->bit;
    walk->bit = end;
    for (uint32_t i = 0; i < walk->component_count; i++)
        walk->predictions[i] = 0;
    return spare_bits < 8 && walk->run == 0;
}

bool jpeg_walk_to(struct jpeg_walk *walk, uint32_t mcu_row)
{
    const uint32_t end = MIN(mcu_row * walk->mcu_row_units, walk->units);
    while (walk->unit < end) {
        const uint32_t restart = (uint32_t)round_up(walk->unit + 1, walk->interval_units);
        const uint32_t stop = MIN(restart, end);
        if (!walk_units(walk, stop) || (stop == MIN(restart, walk->units) && !end_interval(walk)))
            return false;
        walk->unit = stop;
    }
    return true;
}
