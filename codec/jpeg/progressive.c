#include "codec/jpeg/progressive.h"

#include <string.h>

#include "codec/codec.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/walk.h"
#include "core/memory.h"

enum {
    MAX_SHIFT = 13,
    MAX_SCANS = 3 * (MAX_SHIFT + 1 + JPEG_MAX_AC_SCANS),
    NOT_SENT = 0xff,
    STRIP_BLOCKS = 16384,       /* A scan takes about half a millisecond for these. */
    BYTES_FOR_A_THREAD = 65536, /* For less data, waking one would take longer than it saves. */
};
_Static_assert((int)MAX_SCANS <= CODEC_MAX_JPEG_SCANS, "the host's reader would refuse more");

/* All that is needed only while reading. */
struct reading {
    struct jpeg_walk walks[MAX_SCANS];
    /* How many earlier scans write to the same array: the DC coefficients, or a component's masks.
     */
    uint32_t depths[MAX_SCANS];
    uint32_t scan_count, dc_scan_count;
    struct jpeg_codes dc_codes[3], ac_codes[3][JPEG_MAX_AC_SCANS];
    uint8_t shifts[3][64]; /* How many bits each coefficient still lacks. */

    struct jpeg_progressive *result;
    struct jpeg_headers headers;
    size_t data_size;
    uint32_t *next_interval_end;

    uint32_t strip_rows, strip_count, step;
    _Atomic bool failed;

    uint64_t masks[]; /* One for each block. The ends of all restart intervals follow. */
};

static size_t reading_bytes(const struct jpeg_frame *frame, size_t coded)
{
    const size_t most_markers = coded / 2;
    return sizeof(struct reading) + frame->total_blocks * sizeof(uint64_t) +
           most_markers * sizeof(uint32_t);
}

/* Fills in all but the block. result->size is the most that it may need. */
static bool lay_out(struct jpeg_progressive *result, struct jpeg_headers *headers,
                    struct bytes file, struct shape shape)
{
    *result = (struct jpeg_progressive){0};
    if (!jpeg_read_plain_headers(headers, &result->frame, file, shape) || !headers->progressive)
        return false;
    const size_t blocks = result->frame.total_blocks;
    result->dc_offset = sizeof(struct jpeg_script);
    result->data_offset = round_up(result->dc_offset + blocks * sizeof(int16_t), 16);
    result->size = result->data_offset + round_up(headers->rest.size + JPEG_DATA_PADDING, 16) +
                   JPEG_MAX_AC_SCANS * (3 * sizeof(struct jpeg_codes) + blocks * sizeof(uint32_t));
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
    if (scan.shift > MAX_SHIFT || (scan.refines && earlier_shift != scan.shift + 1))
        return false;
    return scan.first == 0 ? scan.last == 0
                           : count == 1 && scan.first <= scan.last && scan.last < 64;
}

/* Adds the scan's `index`th component to its walk, with the codes that it uses. */
static bool add_component(struct reading *reading, struct jpeg_walk *walk, uint32_t index)
{
    const struct jpeg_headers *headers = &reading->headers;
    const uint8_t *entry = headers->scan.data + 1 + 2 * index, tables = entry[1];
    const uint32_t c = walk->components[index] = (uint32_t)(entry[0] - headers->frame.data[6]);
    if (c >= (uint32_t)walk->frame->shape.channels || (tables & ~0x33) ||
        (index > 0 && c <= walk->components[index - 1]) ||
        !note_bits(reading->shifts[c], walk->scan))
        return false;
    if (walk->scan.first == 0) {
        walk->codes[index] = &reading->dc_codes[c];
        return walk->scan.refines ||
               jpeg_build_codes(&reading->dc_codes[c], headers->huffman[JPEG_DC][tables >> 4],
                                JPEG_DC);
    }
    struct jpeg_script *script = (struct jpeg_script *)reading->result->block;
    if (script->scan_counts[c] == JPEG_MAX_AC_SCANS)
        return false;
    struct jpeg_codes *codes = &reading->ac_codes[c][script->scan_counts[c]];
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
static bool take_data(struct reading *reading, struct jpeg_walk *walk)
{
    uint8_t *data = reading->result->block + reading->result->data_offset;
    struct bytes *rest = &reading->headers.rest;
    walk->data = data;
    walk->bit = (uint32_t)reading->data_size * 8;
    walk->interval_end = reading->next_interval_end;
    const size_t intervals = div_up(walk->units, walk->interval_units);
    for (size_t i = 0; i < intervals; i++) {
        const int marker = jpeg_unstuff(data, &reading->data_size, rest);
        if (marker < 0 || (i + 1 < intervals && marker != MARKER_RST0 + (int)(i % 8)))
            return false;
        *reading->next_interval_end++ = (uint32_t)reading->data_size * 8;
    }
    *rest = (struct bytes){rest->data - 2, rest->size + 2};
    return true;
}

static bool add_scan(struct reading *reading)
{
    struct jpeg_progressive *result = reading->result;
    struct jpeg_walk walk = {.frame = &result->frame,
                             .dc = (int16_t *)(result->block + result->dc_offset)};
    if (!read_band(&walk, reading->headers.scan, result->frame.shape.channels))
        return false;
    for (uint32_t i = 0; i < walk.component_count; i++)
        if (!add_component(reading, &walk, i))
            return false;
    count_units(&walk, reading->headers.restart_interval);
    if (!take_data(reading, &walk))
        return false;
    struct jpeg_script *script = (struct jpeg_script *)result->block;
    reading->depths[reading->scan_count] =
        walk.scan.first == 0 ? reading->dc_scan_count++ : script->scan_counts[walk.components[0]]++;
    reading->walks[reading->scan_count++] = walk;
    return true;
}

static bool is_whole(const struct reading *reading)
{
    static const uint8_t none[sizeof reading->shifts];
    return memcmp(reading->shifts, none, 64 * (size_t)reading->result->frame.shape.channels) == 0;
}

/* libjpeg takes a component's quantisers at its first scan, so they must not change after any. */
static bool add_scans(struct reading *reading)
{
    struct jpeg_headers *headers = &reading->headers;
    struct jpeg_script *script = (struct jpeg_script *)reading->result->block;
    const struct jpeg_headers first = *headers;
    *script = (struct jpeg_script){0};
    memset(reading->shifts, NOT_SENT, sizeof reading->shifts);
    do {
        if (!add_scan(reading))
            return false;
    } while (!is_whole(reading) && jpeg_read_next_headers(headers));
    return is_whole(reading) && headers->rest.data[1] == MARKER_EOI &&
           memcmp(first.quantisers, headers->quantisers, sizeof first.quantisers) == 0 &&
           jpeg_read_quantisers(&script->quantisers, headers);
}

/* Puts the AC scans' codes and starts after the data, now that its size is known. */
static void place_ac_scans(struct reading *reading)
{
    struct jpeg_progressive *result = reading->result;
    struct jpeg_script *script = (struct jpeg_script *)result->block;
    const struct jpeg_frame *frame = &result->frame;
    const size_t data_end = result->data_offset + reading->data_size;
    result->size = round_up(data_end + JPEG_DATA_PADDING, 16);
    memset(result->block + data_end, 0, result->size - data_end);
    for (uint32_t i = 0; i < reading->scan_count; i++) {
        struct jpeg_walk *walk = &reading->walks[i];
        if (walk->scan.first == 0)
            continue;
        const uint32_t c = walk->components[0];
        walk->scan.codes_offset = result->size;
        walk->scan.starts_offset = result->size + sizeof(struct jpeg_codes);
        result->size = walk->scan.starts_offset + walk->units * sizeof(uint32_t);
        script->scans[c][reading->depths[i]] = walk->scan;
        memcpy(result->block + walk->scan.codes_offset, walk->codes[0], sizeof(struct jpeg_codes));
        walk->starts = (uint32_t *)(result->block + walk->scan.starts_offset);
        walk->masks = reading->masks + (c ? frame->total_blocks - (3 - c) * walk->units : 0);
    }
}

/* The last scans are the longest, so they are started first. */
static void walk_strip(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct reading *reading = context;
    const size_t scan = reading->scan_count - 1 - index;
    const uint32_t strip = reading->step - reading->depths[scan];
    if (strip < reading->strip_count &&
        !jpeg_walk_to(&reading->walks[scan], (strip + 1) * reading->strip_rows))
        reading->failed = true;
}

/* The picture is cut into strips of rows, and in each step every scan walks one. A scan stays one
 * strip behind the last that writes to the same array, so no thread ever waits for another. */
static bool walk_scans(struct reading *reading, struct work *work)
{
    const struct jpeg_frame *frame = &reading->result->frame;
    const uint32_t row_blocks = frame->total_blocks / (uint32_t)frame->mcu_rows;
    reading->strip_rows = (uint32_t)div_up(STRIP_BLOCKS, row_blocks);
    reading->strip_count = (uint32_t)div_up((size_t)frame->mcu_rows, reading->strip_rows);
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < reading->scan_count; i++)
        deepest = MAX(deepest, reading->depths[i]);
    const unsigned threads = (unsigned)MIN(1 + reading->data_size / BYTES_FOR_A_THREAD, 4);
    for (; reading->step < reading->strip_count + deepest; reading->step++)
        if (!work_parallel(work, reading->scan_count, threads, walk_strip, reading) ||
            reading->failed)
            return false;
    return true;
}

size_t jpeg_progressive_bytes(struct bytes file, struct shape shape)
{
    struct jpeg_progressive result;
    struct jpeg_headers headers;
    if (!lay_out(&result, &headers, file, shape))
        return 0;
    return result.size + reading_bytes(&result.frame, headers.rest.size);
}

bool jpeg_progressive_read(struct jpeg_progressive *result, struct bytes file, struct shape shape,
                           struct work *work)
{
    struct jpeg_headers headers;
    if (!lay_out(result, &headers, file, shape))
        return false;
    const size_t blocks = result->frame.total_blocks;
    struct reading *reading = memory_alloc(reading_bytes(&result->frame, headers.rest.size));
    result->block = memory_alloc(result->size);
    bool read = reading && result->block;
    if (read) {
        memset(reading, 0, sizeof *reading + blocks * sizeof(uint64_t));
        reading->result = result;
        reading->headers = headers;
        reading->next_interval_end = (uint32_t *)(reading->masks + blocks);
        read = add_scans(reading);
    }
    if (read) {
        place_ac_scans(reading);
        read = walk_scans(reading, work);
    }
    memory_free(reading);
    if (!read)
        jpeg_progressive_free(result);
    return read;
}

void jpeg_progressive_free(struct jpeg_progressive *result)
{
    memory_free(result->block);
    result->block = NULL;
}
