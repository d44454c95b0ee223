#include "codec/jpeg/walk.h"

#include <pthread.h>

#include "codec/jpeg/cursor.h"

/* Marks a function that is compiled once for each value of `decodes`, which says whether the walk
 * has `blocks` in place of `starts`. */
#define SPECIALISED static inline __attribute__((always_inline))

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
SPECIALISED bool walk_first(struct jpeg_walk *walk, uint32_t end, bool decodes)
{
    const struct jpeg_codes *codes = walk->codes[0];
    const uint32_t before = walk->scan.first - 1U, last = walk->scan.last;
    const uint32_t limit = *walk->interval_end;
    struct cursor at = cursor_at(walk->data, walk->bit);
    const uint32_t row_start = walk->unit - walk->unit % walk->mcu_row_units;
    const int unit = 1 << walk->scan.shift;
    uint32_t run = walk->run, sizes = 0;
    for (uint32_t block = walk->unit; block < end; block++) {
        if (!decodes)
            walk->starts[block] = run > 0 ? JPEG_IN_RUN : at.bit;
        if (run > 0) {
            run--;
            continue;
        }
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
            if (decodes) {
                walk->blocks[block - row_start][jpeg_places[k]] =
                    (int16_t)(jpeg_code_value(code, whole_code_bits(&at)) * unit);
                sizes = MAX(sizes, jpeg_code_size(code));
            }
            skip(&at, jpeg_code_length(code));
        }
        walk->masks[block] |= found;
        if (at.bit > limit)
            return false;
    }
    walk->bit = at.bit;
    walk->run = run;
    return sizes + walk->scan.shift < 16; /* Each value fitted. */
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

/* Appends the `count` bits of data from `bit` on, which may be none. */
static inline uint64_t append_bits(uint64_t bits, const uint8_t *data, uint32_t bit, uint32_t count)
{
    if (__builtin_expect(count > 32, 0)) {
        bits = bits << 32 | bits_at(data, bit) >> 32;
        bit += 32;
        count -= 32;
    }
    return bits << count | bits_at(data, bit) >> 1 >> (63 - count);
}

/* Each coefficient in `which` has a bit, the last one's lowest. A 1 adds `unit` to its magnitude.
 */
static inline void correct(int16_t *values, uint64_t which, uint64_t corrections, int unit)
{
    for (; corrections; corrections >>= 1) {
        const int k = 63 - __builtin_clzll(which), change = -(int)(corrections & 1) & unit;
        int16_t *value = &values[jpeg_places[k]];
        const int sign = *value >> 15;
        *value = (int16_t)(*value + ((change ^ sign) - sign));
        which ^= UINT64_C(1) << k;
    }
}

/* One block's part of a refinement. A code's advance counts only coefficients that are still zero.
 * Each other one that it passes has a correction bit, which comes after the code. */
SPECIALISED bool refine_block(struct cursor *at, uint64_t *mask, int16_t *values, uint32_t *run,
                              const struct jpeg_codes *codes, struct jpeg_ac_scan scan,
                              bool decodes)
{
    const uint32_t first = scan.first, last = scan.last;
    uint8_t zeros[64];
    const uint32_t zero_count = list_bits(zeros, ~*mask & jpeg_band_mask(first, last));
    uint32_t k = first, zeros_passed = 0, sizes = 0;
    uint64_t found = 0, corrections = 0;
    while (k <= last) {
        const uint32_t code = code_at(at, codes), advance = jpeg_code_advance(code);
        if (zeros_passed + advance > zero_count) {
            if (advance != JPEG_END_OF_BLOCK)
                return false;
            *run = read_run(at, code);
            const uint32_t others = (last + 1 - k) - (zero_count - zeros_passed);
            if (decodes)
                corrections = append_bits(corrections, at->data, at->bit, others);
            skip(at, others);
            break;
        }
        zeros_passed += advance;
        const uint32_t reached = zeros[zeros_passed - 1];
        if (decodes) {
            values[jpeg_places[reached]] =
                (int16_t)(jpeg_code_value(code, whole_code_bits(at)) * (1 << scan.shift));
            corrections = append_bits(corrections, at->data, at->bit + jpeg_code_length(code),
                                      reached + 1 - k - advance);
        }
        skip(at, reached + (jpeg_code_length(code) + 1 - k - advance));
        k = reached + 1;
        sizes |= jpeg_code_size(code);
        found |= (uint64_t)jpeg_code_size(code) << reached;
    }
    if (decodes)
        correct(values, *mask & jpeg_band_mask(first, last), corrections, 1 << scan.shift);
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

SPECIALISED bool walk_refinement(struct jpeg_walk *walk, uint32_t end, bool decodes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_set_bits);
    const struct jpeg_codes *codes = walk->codes[0];
    const struct jpeg_ac_scan scan = walk->scan;
    const uint32_t limit = *walk->interval_end;
    const uint32_t row_start = walk->unit - walk->unit % walk->mcu_row_units;
    uint64_t *masks = walk->masks;
    uint32_t *starts = walk->starts;
    struct cursor at = cursor_at(walk->data, walk->bit);
    uint32_t run = walk->run;
    for (uint32_t block = walk->unit; block < end; block++) {
        int16_t *values = decodes ? walk->blocks[block - row_start] : NULL;
        if (!decodes)
            starts[block] = at.bit | (run > 0 ? JPEG_IN_RUN : 0);
        if (run > 0) {
            run--;
            const uint64_t nonzero = masks[block] & jpeg_band_mask(scan.first, scan.last);
            const uint32_t count = count_bits(nonzero);
            if (decodes)
                correct(values, nonzero, append_bits(0, at.data, at.bit, count), 1 << scan.shift);
            skip(&at, count);
        } else if (!refine_block(&at, &masks[block], values, &run, codes, scan, decodes)) {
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
    if (walk->blocks)
        return walk->scan.refines ? walk_refinement(walk, end, true) : walk_first(walk, end, true);
    return walk->scan.refines ? walk_refinement(walk, end, false) : walk_first(walk, end, false);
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
