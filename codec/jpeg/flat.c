#include "codec/jpeg/flat.h"

#include "codec/byte_order.h"

enum { MAX_PERIOD = 63 };

/* A flat area's data, as seen from each bit of its MCU. */
struct pattern {
    uint32_t period; /* In bits. */
    uint64_t next_bits[MAX_PERIOD];
    uint32_t entries[MAX_PERIOD];
};

/* Appends the code that has no value and this advance. False if that is a long one, as it would
 * not be in a picture with much flat area. */
static bool append_code(uint64_t *bits, uint32_t *length, const struct jpeg_codes *codes,
                        uint32_t advance)
{
    for (uint32_t i = 0; i < COUNT_OF(codes->lookup); i++) {
        const uint32_t code = codes->lookup[i];
        if (jpeg_code_size(code) == 0 && jpeg_code_advance(code) == advance) {
            *bits =
                *bits << jpeg_code_length(code) | i >> (JPEG_LOOKUP_BITS - jpeg_code_length(code));
            *length += jpeg_code_length(code);
            return *length <= MAX_PERIOD;
        }
    }
    return false;
}

/* False if the pattern cannot tell the places apart, as when optimised tables make it all zeros. */
static bool make_pattern(struct pattern *pattern, const struct jpeg_scan *scan)
{
    const struct jpeg_tables *tables = (const struct jpeg_tables *)scan->block;
    const struct jpeg_frame *frame = &scan->frame;
    uint64_t mcu = 0;
    uint32_t period = 0;
    for (uint32_t place = 0; place < frame->mcu_blocks; place++) {
        const struct jpeg_codes *codes =
            tables->codes[(int)place >= frame->luma_columns * frame->luma_rows];
        const uint32_t start = period;
        if (!append_code(&mcu, &period, &codes[JPEG_DC], 1) ||
            !append_code(&mcu, &period, &codes[JPEG_AC], JPEG_END_OF_BLOCK))
            return false;
        pattern->entries[start] = jpeg_entry(0, place);
        for (uint32_t bit = start + 1; bit < period; bit++)
            pattern->entries[bit] = jpeg_entry(period - bit, (place + 1) % frame->mcu_blocks);
    }
    pattern->period = period;

    uint64_t bits = mcu << 1 << (MAX_PERIOD - period);
    for (uint32_t filled = period; filled < 64; filled *= 2)
        bits |= bits >> filled;
    for (uint32_t bit = 0; bit < period; bit++) {
        if (bit > 0 && bits == pattern->next_bits[0])
            return false;
        pattern->next_bits[bit] = bits;
        bits = bits << 1 | (bits >> (period - 1) & 1);
    }
    return true;
}

static uint32_t recognise(const struct pattern *pattern, const uint8_t *data)
{
    const uint64_t first = load_be64(data), second = load_be64(data + 8);
    if (first == (first << pattern->period | second >> (64 - pattern->period)))
        for (uint32_t bit = 0; bit < pattern->period; bit++)
            if (first == pattern->next_bits[bit])
                return pattern->entries[bit];
    return JPEG_UNKNOWN_ENTRY;
}

void jpeg_mark_flat_pieces(struct jpeg_scan *scan)
{
    struct pattern pattern;
    if (!make_pattern(&pattern, scan))
        return;
    const uint8_t *data = scan->block + scan->data_offset;
    struct jpeg_piece *pieces = (struct jpeg_piece *)(scan->block + scan->pieces_offset);
    for (uint32_t i = 0; i < scan->piece_count; i++)
        if (pieces[i].entry == JPEG_UNKNOWN_ENTRY)
            pieces[i].entry = recognise(&pattern, data + pieces[i].start);
}
