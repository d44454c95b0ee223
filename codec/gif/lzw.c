#include "codec/gif/lzw.h"

#include "codec/byte_order.h"
#include "codec/parse.h"

enum { WIDEST_CODE = 12 };

size_t lzw_bytes(int row_width)
{
    return sizeof(struct lzw) + (size_t)row_width + LZW_CODES + LZW_CHUNK;
}

static void clear(struct lzw_cursor *at, int literal_width)
{
    at->width = literal_width + 1;
    at->next_code = (1 << literal_width) + 2;
    at->last_is_open = false;
}

void lzw_start(struct lzw *lzw, int literal_width, struct bytes data)
{
    lzw->cursor = (struct lzw_cursor){.rest = data};
    lzw->taken = 0;
    lzw->literal_width = literal_width;
    for (int i = 0; i < 1 << literal_width; i++)
        lzw->entries[i] = (struct lzw_entry){.tail = {(uint8_t)i}, .first = (uint8_t)i};
    clear(&lzw->cursor, literal_width);
}

static bool start_block(struct lzw_cursor *at, struct work *work, struct error *error)
{
    if (!work_continue(work)) /* One row can hold any number of clear codes. */
        return fail_stopped(error);
    if (at->rest.size > 0 && at->rest.data[0] == 0)
        return fail_damaged(error, "GIF", "its pixel data ends before its last pixel");
    if (at->rest.size < 2)
        return fail_cut_short(error, "GIF");
    at->block_left = MIN(at->rest.data[0], at->rest.size - 1);
    at->rest = bytes_from(at->rest, 1);
    return true;
}

static void take_bytes(struct lzw_cursor *at, uint32_t bytes, size_t count)
{
    at->bits |= (uint64_t)bytes << at->bit_count;
    at->bit_count += 8 * (int)count;
    at->rest.data += count;
    at->rest.size -= count;
    at->block_left -= count;
}

/* -1 for a failure. */
static int read_code(struct lzw_cursor *at, struct work *work, struct error *error)
{
    while (at->bit_count < at->width) {
        if (at->block_left >= 4)
            take_bytes(at, load_le32(at->rest.data), 4);
        else if (at->block_left > 0 || start_block(at, work, error))
            take_bytes(at, at->rest.data[0], 1);
        else
            return -1;
    }
    const int code = (int)(at->bits & ((1U << at->width) - 1));
    at->bits >>= at->width;
    at->bit_count -= at->width;
    return code;
}

/* Appends the code's string, and opens an entry for that string and the next one's first byte. */
static void expand(struct lzw *lzw, struct lzw_cursor *at, int code)
{
    const struct lzw_entry *entry = &lzw->entries[code];
    if (at->last_is_open) {
        struct lzw_entry *open = &lzw->entries[at->next_code - 1];
        open->tail[open->last_index % LZW_CHUNK] = entry->first;
    }
    uint8_t *start = lzw->indices + at->filled;
    const unsigned length = entry->last_index + 1U;
    const struct lzw_entry *part = entry;
    for (unsigned chunk = entry->last_index / LZW_CHUNK; chunk > 0; chunk--) {
        memcpy(start + chunk * LZW_CHUNK, part->tail, LZW_CHUNK);
        part = &lzw->entries[part->stem];
    }
    memcpy(start, part->tail, LZW_CHUNK);
    at->filled += length;

    at->last_is_open = at->next_code < LZW_CODES;
    if (!at->last_is_open)
        return;
    struct lzw_entry *added = &lzw->entries[at->next_code++];
    *added = *entry;
    added->last_index = (uint16_t)length;
    added->stem = length % LZW_CHUNK ? entry->stem : (uint16_t)code;
    if (at->next_code > 1 << at->width && at->width < WIDEST_CODE)
        at->width++;
}

const uint8_t *lzw_row(struct lzw *lzw, int row_width, struct work *work, struct error *error)
{
    struct lzw_cursor at = lzw->cursor; /* In registers, which a store of bytes cannot alias. */
    const size_t wanted = (size_t)row_width;
    if (at.filled - lzw->taken < wanted) {
        at.filled -= lzw->taken;
        memmove(lzw->indices, lzw->indices + lzw->taken, at.filled);
        lzw->taken = 0;
    }
    const int clear_code = 1 << lzw->literal_width, end_code = clear_code + 1;
    while (at.filled < wanted) {
        const int code = read_code(&at, work, error);
        if (code < 0)
            return NULL;
        if (code == end_code || code >= at.next_code) {
            fail_damaged(error, "GIF", "its pixel data is malformed");
            return NULL;
        }
        if (code == clear_code)
            clear(&at, lzw->literal_width);
        else
            expand(lzw, &at, code);
    }
    lzw->cursor = at;
    lzw->taken += wanted;
    return lzw->indices + lzw->taken - wanted;
}
