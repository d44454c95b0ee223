#include "codec/jpeg/progressive_scans.h"

#include <string.h>

#include "codec/codec.h"
#include "codec/jpeg/segments.h"
#include "core/memory.h"

enum { NOT_SENT = 0xff };
_Static_assert((int)JPEG_MAX_WALKS <= CODEC_MAX_JPEG_SCANS, "the host's reader would refuse more");

size_t jpeg_scans_bytes(const struct jpeg_frame *frame, const struct jpeg_headers *headers)
{
    const size_t most_markers = headers->rest.size / 2;
    return sizeof(struct jpeg_scans) + frame->total_blocks * sizeof(uint64_t) +
           most_markers * sizeof(uint32_t);
}

bool jpeg_scans_lay_out(struct jpeg_progressive *result, struct jpeg_headers *headers,
                        struct bytes file, struct shape shape)
{
    *result = (struct jpeg_progressive){0};
    if (!jpeg_read_plain_headers(headers, &result->frame, file, shape) || !headers->progressive)
        return false;
    const size_t blocks = result->frame.total_blocks;
    result->dc_offset = sizeof(struct jpeg_script);
    result->data_offset = round_up(result->dc_offset + blocks * sizeof(int16_t), 16);
    result->size = result->data_offset + round_up(headers->rest.size + JPEG_DATA_PADDING, 16);
    return true;
}

/* Records which bits of which coefficients a scan sends. False if they are not the next ones due.
 */
static bool note_bits(uint8_t shifts[64], struct jpeg_ac_scan scan)
{
    if (scan.first > 0 && shifts[0] == NOT_SENT)
        return false;
    for (int k = scan.first; k <= scan.last; k++) {
        if (shifts[k] != (scan.refines ? scan.shift + 1 : NOT_SENT))
            return false;
        shifts[k] = scan.shift;
    }
    return true;
}

static bool read_band(struct jpeg_walk *walk, struct bytes sos, int channels)
{
    const uint32_t count = walk->component_count = sos.size ? sos.data[0] : 0;
    if (count < 1 || count > (uint32_t)channels || sos.size != 4 + 2 * count)
        return false;
    const uint8_t *band = sos.data + sos.size - 3, earlier_shift = band[2] >> 4;
    const struct jpeg_ac_scan scan = walk->scan = (struct jpeg_ac_scan){
        .first = band[0], .last = band[1], .shift = band[2] & 15, .refines = earlier_shift > 0};
    if (scan.shift > JPEG_MAX_SHIFT || (scan.refines && earlier_shift != scan.shift + 1))
        return false;
    return scan.first == 0 ? scan.last == 0
                           : count == 1 && scan.first <= scan.last && scan.last < 64;
}

/* Adds the scan's `index`th component to its walk, with the codes that it uses. */
static bool add_component(struct jpeg_scans *scans, struct jpeg_walk *walk, uint32_t index)
{
    const struct jpeg_headers *headers = &scans->headers;
    const uint8_t *entry = headers->scan.data + 1 + 2 * index, tables = entry[1];
    const uint32_t c = walk->components[index] = (uint32_t)(entry[0] - headers->frame.data[6]);
    if (c >= (uint32_t)walk->frame->shape.channels || (tables & ~0x33) ||
        (index > 0 && c <= walk->components[index - 1]) || !note_bits(scans->shifts[c], walk->scan))
        return false;
    if (walk->scan.first == 0) {
        walk->codes[index] = &scans->dc_codes[c];
        return walk->scan.refines ||
               jpeg_build_codes(&scans->dc_codes[c], headers->huffman[JPEG_DC][tables >> 4],
                                JPEG_DC);
    }
    struct jpeg_script *script = (struct jpeg_script *)scans->result->block;
    if (script->scan_counts[c] == JPEG_MAX_AC_SCANS)
        return false;
    struct jpeg_codes *codes = &scans->ac_codes[c][script->scan_counts[c]];
    walk->codes[index] = codes;
    return jpeg_build_codes(codes, headers->huffman[JPEG_AC][tables & 3], JPEG_PROGRESSIVE_AC);
}

static void count_units(struct jpeg_walk *walk, uint32_t restart_interval)
{
    const struct jpeg_frame *frame = walk->frame;
    uint32_t rows = (uint32_t)frame->mcu_rows;
    walk->mcu_row_units = walk->unit_columns = (uint32_t)frame->mcu_columns;
    if (walk->component_count == 1 && walk->components[0] == 0) {
        rows = (uint32_t)div_up((size_t)frame->shape.height, 8);
        walk->unit_columns = (uint32_t)div_up((size_t)frame->shape.width, 8);
        walk->mcu_row_units = walk->unit_columns * (uint32_t)frame->luma_rows;
    }
    walk->units = rows * walk->unit_columns;
    walk->interval_units = restart_interval ? restart_interval : walk->units;
}

/* Copies the scan's data, and leaves headers.rest at the marker that follows it. */
static bool take_data(struct jpeg_scans *scans, struct jpeg_walk *walk)
{
    uint8_t *data = scans->result->block + scans->result->data_offset;
    struct bytes *rest = &scans->headers.rest;
    walk->data = data;
    walk->bit = (uint32_t)scans->data_size * 8;
    walk->interval_end = scans->next_interval_end;
    const size_t intervals = div_up(walk->units, walk->interval_units);
    for (size_t i = 0; i < intervals; i++) {
        const int marker = jpeg_unstuff(data, &scans->data_size, rest);
        if (marker < 0 || (i + 1 < intervals && marker != MARKER_RST0 + (int)(i % 8)))
            return false;
        *scans->next_interval_end++ = (uint32_t)scans->data_size * 8;
    }
    *rest = (struct bytes){rest->data - 2, rest->size + 2};
    return true;
}

static bool add_scan(struct jpeg_scans *scans)
{
    struct jpeg_progressive *result = scans->result;
    struct jpeg_walk walk = {.frame = &result->frame,
                             .dc = (int16_t *)(result->block + result->dc_offset)};
    if (!read_band(&walk, scans->headers.scan, result->frame.shape.channels))
        return false;
    for (uint32_t i = 0; i < walk.component_count; i++)
        if (!add_component(scans, &walk, i))
            return false;
    count_units(&walk, scans->headers.restart_interval);
    if (!take_data(scans, &walk))
        return false;
    const uint32_t c = walk.components[0];
    if (walk.scan.first > 0)
        walk.masks = scans->masks + (c ? result->frame.total_blocks - (3 - c) * walk.units : 0);
    struct jpeg_script *script = (struct jpeg_script *)result->block;
    scans->depths[scans->scan_count] =
        walk.scan.first == 0 ? scans->dc_scan_count++ : script->scan_counts[c]++;
    scans->walks[scans->scan_count++] = walk;
    return true;
}

static bool is_whole(const struct jpeg_scans *scans)
{
    static const uint8_t none[sizeof scans->shifts];
    return memcmp(scans->shifts, none, 64 * (size_t)scans->result->frame.shape.channels) == 0;
}

/* libjpeg takes a component's quantisers at its first scan, so they must not change after any. */
static bool add_scans(struct jpeg_scans *scans)
{
    struct jpeg_headers *headers = &scans->headers;
    struct jpeg_script *script = (struct jpeg_script *)scans->result->block;
    const struct jpeg_headers first = *headers;
    *script = (struct jpeg_script){0};
    memset(scans->shifts, NOT_SENT, sizeof scans->shifts);
    do {
        if (!add_scan(scans))
            return false;
    } while (!is_whole(scans) && jpeg_read_next_headers(headers));
    return is_whole(scans) && headers->rest.data[1] == MARKER_EOI &&
           memcmp(first.quantisers, headers->quantisers, sizeof first.quantisers) == 0 &&
           jpeg_read_quantisers(&script->quantisers, headers);
}

struct jpeg_scans *jpeg_scans_open(struct jpeg_progressive *result,
                                   const struct jpeg_headers *headers)
{
    const size_t blocks = result->frame.total_blocks;
    result->block = memory_alloc(result->size);
    struct jpeg_scans *scans =
        result->block ? memory_alloc(jpeg_scans_bytes(&result->frame, headers)) : NULL;
    if (!scans)
        return NULL;
    memset(scans, 0, sizeof *scans + blocks * sizeof(uint64_t));
    scans->result = result;
    scans->headers = *headers;
    scans->next_interval_end = (uint32_t *)(scans->masks + blocks);
    if (!add_scans(scans)) {
        memory_free(scans);
        return NULL;
    }
    const size_t data_end = result->data_offset + scans->data_size;
    result->size = round_up(data_end + JPEG_DATA_PADDING, 16);
    memset(result->block + data_end, 0, result->size - data_end);
    return scans;
}
