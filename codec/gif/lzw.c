#include "codec/gif/lzw.h"

#include "codec/parse.h"

enum { WIDEST_CODE = 12 };

size_t lzw_bytes(int row_width)
{
    return sizeof(struct lzw) + (size_t)row_width + LZW_CODES + LZW_CHUNK;
}

static void clear(struct lzw *lzw)
{
    lzw->width = lzw->literal_width + 1;
    lzw->next_code = (1 << lzw->literal_width) + 2;
    lzw->last_is_open = false;
}

void lzw_start(struct lzw *lzw, int literal_width, struct bytes data)
{
    lzw->rest = data;
    lzw->block_left = lzw->filled = lzw->taken = 0;
    lzw->bits = 0;
    lzw->bit_count = 0;
    lzw->literal_width = literal_width;
    for (int i = 0; i < 1 << literal_width; i++)
        lzw->entries[i] = (struct lzw_entry){.tail = {(uint8_t)i}, .first = (uint8_t)i};
    clear(lzw);
}

static bool start_block(struct lzw *lzw, struct work *work, struct error *error)
{
    if (!work_continue(work)) /* One row can hold any number of clear codes. */
        return fail_stopped(error);
    if (lzw->rest.size > 0 && lzw->rest.data[0] == 0)
        return fail_damaged(error, "GIF", "its pixel data ends before its last pixel");
    if (lzw->rest.size < 2)
        return fail_cut_short(error, "GIF");
    lzw->block_left = MIN(lzw->rest.data[0], lzw->rest.size - 1);
    lzw->rest = bytes_from(lzw->rest, 1);
    return true;
}

/* -1 for a failure. */
static int read_code(struct lzw *lzw, struct work *work, struct error *error)
{
    for (; lzw->bit_count < lzw->width; lzw->bit_count += 8) {
        if (lzw->block_left == 0 && !start_block(lzw, work, error))
            return -1;
        lzw->bits |= (uint32_t)*lzw->rest.data++ << lzw->bit_count;
        lzw->rest.size--;
        lzw->block_left--;
    }
    const int code = (int)(lzw->bits & ((1U << lzw->width) - 1));
    lzw->bits >>= lzw->width;
    lzw->bit_count -= lzw->width;
    return code;
}

/* Appends the code's string, and opens an entry for that string and the next one's first byte. */
static void expand(struct lzw *lzw, int code)
{
    const struct lzw_entry *entry = &lzw->entries[code];
    if (lzw->last_is_open) {
        struct lzw_entry *open = &lzw->entries[lzw->next_code - 1];
        open->tail[open->last_index % LZW_CHUNK] = entry->first;
    }
    const struct lzw_entry own = *entry;
    uint8_t *start = lzw->indices + lzw->filled;
    for (int chunk = own.last_index / LZW_CHUNK; chunk >= 0; chunk--) {
        memcpy(start + chunk * LZW_CHUNK, entry->tail, LZW_CHUNK);
        entry = &lzw->entries[entry->stem];
    }
    lzw->filled += own.last_index + 1U;

    lzw->last_is_open = lzw->next_code < LZW_CODES;
    if (!lzw->last_is_open)
        return;
    struct lzw_entry *added = &lzw->entries[lzw->next_code++];
    *added = own;
    added->last_index = own.last_index + 1;
    added->stem = added->last_index % LZW_CHUNK ? own.stem : (uint16_t)code;
    lzw->width += lzw->next_code > 1 << lzw->width && lzw->width < WIDEST_CODE;
}

const uint8_t *lzw_row(struct lzw *lzw, int row_width, struct work *work, struct error *error)
{
    const size_t wanted = (size_t)row_width;
    if (lzw->filled - lzw->taken < wanted) {
        lzw->filled -= lzw->taken;
        memmove(lzw->indices, lzw->indices + lzw->taken, lzw->filled);
        lzw->taken = 0;
    }
    const int clear_code = 1 << lzw->literal_width, end_code = clear_code + 1;
    while (lzw->filled < wanted) {
        const int code = read_code(lzw, work, error);
        if (code < 0)
            return NULL;
        if (code == end_code || code >= lzw->next_code) {
            fail_damaged(error, "GIF", "its pixel data is malformed");
            return NULL;
        }
        if (code == clear_code)
            clear(lzw);
        else
            expand(lzw, code);
    }
    lzw->taken += wanted;
    return lzw->indices + lzw->taken - wanted;
}
