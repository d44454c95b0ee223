#include "codec/jpeg/entropy.h"

#include <string.h>

#include "codec/jpeg/cursor.h"
#include "codec/jpeg/plain.h"
#include "codec/jpeg/segments.h"

/* libjpeg is made of modules that call each other through such tables, so that one can be replaced.
 * This is how the table starts in jpegint.h, which not every system installs. */
struct jpeg_entropy_decoder {
    void (*start_pass)(j_decompress_ptr jpeg);
    boolean (*decode_mcu)(j_decompress_ptr jpeg, JBLOCKROW *blocks);
};

enum {
    TABLES = 2, /* Of each kind: all that a baseline file may have. */
    LAST = DCTSIZE2 - 1,
    WINDOW_BITS = JPEG_LOOKUP_BITS,
    WINDOWS = 1 << WINDOW_BITS,
    /* Two pairs and a window fit in one bits_at(). Only values that no picture has are longer. */
    LONGEST_PAIR = (57 - WINDOW_BITS) / 2,
    MOST_MCU_BYTES = D_MAX_BLOCKS_IN_MCU * JPEG_MAX_BLOCK_BYTES,
    BUFFER_BYTES = 8192,
    LEAST_SCAN_BYTES = 4096, /* Less does not repay building the tables. */
};

/* A code cannot be looked up until the length of the one before it has been, and that wait is what
 * limits the speed. So one look-up in these, by the next WINDOW_BITS of data, gives two AC
 * coefficients where it can. The second's value may go on past the window. */
struct pairs {
    uint8_t length[WINDOWS];        /* In bits, of both codes and both values. */
    uint8_t first_advance[WINDOWS]; /* LAST if the next code must be read alone. */
    uint8_t advance[WINDOWS];       /* Of both. */
    JCOEF first_value[WINDOWS];
    uint16_t bias[WINDOWS]; /* All `length` bits as a number, plus this, are the second value. */
    struct jpeg_codes singles;
};

struct block_coding {
    const struct jpeg_codes *dc;
    const struct pairs *ac;
    int *prediction; /* Its component's last DC coefficient. */
};

struct entropy {
    struct pairs ac[TABLES];
    struct jpeg_codes dc[TABLES];
    int predictions[MAX_COMPS_IN_SCAN];
    struct block_coding codings[D_MAX_BLOCKS_IN_MCU];
    uint32_t mcus_left, mcus_left_in_interval, intervals_done;

    struct bytes rest; /* Of the file, from the first byte that has not been copied to `data`. */
    int marker; /* The one that ends `data`; 0 if the interval goes on; -1 if the file ends. */
    uint32_t bit;
    size_t size;
    uint8_t data[BUFFER_BYTES + MOST_MCU_BYTES + JPEG_DATA_PADDING];
};

/* Whether the first `known` bits hold the code, and the bit after it that gives the value's sign.
 */
static bool is_settled(uint32_t code, uint32_t known)
{
    const uint32_t size = jpeg_code_size(code);
    return jpeg_code_length(code) - size + (size > 0) <= known;
}

static void fill_pair(struct pairs *pairs, uint32_t window)
{
    const uint32_t bits = window << (32 - WINDOW_BITS), first = jpeg_look_up(&pairs->singles, bits);
    if (!is_settled(first, WINDOW_BITS)) {
        pairs->first_advance[window] = LAST;
        return;
    }
    const uint32_t used = jpeg_code_length(first),
                   next = jpeg_look_up(&pairs->singles, bits << used);
    const int first_value = jpeg_code_value(first, bits);
    const bool ends = jpeg_code_advance(first) == JPEG_END_OF_BLOCK;
    const bool two = !ends && used < WINDOW_BITS && is_settled(next, WINDOW_BITS - used);
    /* If only one code fits, it is stored as the second of a pair whose first is a dummy. */
    const uint32_t length = used + (two ? jpeg_code_length(next) : 0);
    const int second_value = two ? jpeg_code_value(next, bits << used) : first_value;
    if (length > LONGEST_PAIR) {
        pairs->first_advance[window] = LAST;
        return;
    }
    pairs->length[window] = (uint8_t)length;
    pairs->first_advance[window] = (uint8_t)(two ? jpeg_code_advance(first) : 1);
    pairs->first_value[window] = (JCOEF)(two ? first_value : 0);
    pairs->advance[window] =
        (uint8_t)(jpeg_code_advance(first) + (two ? jpeg_code_advance(next) : 0));
    pairs->bias[window] = (uint16_t)((uint32_t)second_value - (bits >> (32 - length)));
}

static bool build_codes(struct jpeg_codes *codes, const JHUFF_TBL *table, enum jpeg_table_kind kind)
{
    uint8_t as_stored[16 + sizeof table->huffval];
    memcpy(mempcpy(as_stored, table->bits + 1, 16), table->huffval, sizeof table->huffval);
    return jpeg_build_codes(codes, as_stored, kind);
}

static bool build_tables(struct entropy *entropy, const struct jpeg_decompress_struct *jpeg)
{
    bool has_dc[TABLES] = {0}, has_ac[TABLES] = {0};
    for (int c = 0; c < jpeg->comps_in_scan; c++) {
        const int dc = jpeg->cur_comp_info[c]->dc_tbl_no, ac = jpeg->cur_comp_info[c]->ac_tbl_no;
        if (dc >= TABLES || ac >= TABLES ||
            (!has_dc[dc] && !build_codes(&entropy->dc[dc], jpeg->dc_huff_tbl_ptrs[dc], JPEG_DC)) ||
            (!has_ac[ac] &&
             !build_codes(&entropy->ac[ac].singles, jpeg->ac_huff_tbl_ptrs[ac], JPEG_AC)))
            return false;
        for (uint32_t window = 0; !has_ac[ac] && window < WINDOWS; window++)
            fill_pair(&entropy->ac[ac], window);
        has_dc[dc] = has_ac[ac] = true;
    }
    for (int i = 0; i < jpeg->blocks_in_MCU; i++) {
        const int c = jpeg->MCU_membership[i];
        const jpeg_component_info *component = jpeg->cur_comp_info[c];
        entropy->codings[i] =
            (struct block_coding){&entropy->dc[component->dc_tbl_no],
                                  &entropy->ac[component->ac_tbl_no], &entropy->predictions[c]};
    }
    return true;
}

/* skip() that leaves enough in at->next for a pair and the window after it. */
static inline void skip_code(struct cursor *at, uint32_t code)
{
    skip(at, jpeg_code_length(code));
    if (__builtin_expect(jpeg_code_length(code) > LONGEST_PAIR, 0))
        at->next = bits_at(at->data, at->bit);
}

/* Call after skip_code(), with `block` zeroed. False if a code does not exist or overshoots the
 * block. */
static inline bool read_ac(struct cursor *at, const struct pairs *pairs, JCOEF *block)
{
    size_t k = 0;
    /* Loading the data takes longer than a look-up. So each window is cut from what was loaded two
     * steps before, and `ahead` carries that through the step between. */
    uint64_t ahead = at->next;
    do {
        const size_t window = at->next >> (64 - WINDOW_BITS),
                     first = k + pairs->first_advance[window];
        const uint64_t bits = bits_at(at->data, at->bit);
        /* If the first of a pair fills the block, what follows is no AC code at all. */
        if (__builtin_expect(first >= LAST, 0)) {
            const uint32_t code = jpeg_look_up(&pairs->singles, (uint32_t)(bits >> 32));
            k += jpeg_code_advance(code);
            block[jpeg_places[k]] = (JCOEF)jpeg_code_value(code, (uint32_t)(bits >> 32));
            skip_code(at, code);
            ahead = at->next;
            continue;
        }
        const uint32_t length = pairs->length[window];
        k += pairs->advance[window];
        block[jpeg_places[first]] = pairs->first_value[window];
        block[jpeg_places[k]] = (JCOEF)((bits >> (64 - length)) + pairs->bias[window]);
        at->bit += length;
        at->next = ahead << length;
        ahead = bits << length;
    } while (k < LAST);
    at->next = ahead;
    return k == LAST || k >= JPEG_END_OF_BLOCK;
}

static inline bool read_block(struct cursor *at, const struct block_coding *coding, JCOEF *block)
{
    const uint32_t code = code_at(at, coding->dc);
    const int dc = *coding->prediction += jpeg_code_value(code, whole_code_bits(at));
    skip_code(at, code);
    const bool sound = read_ac(at, coding->ac, block);
    block[0] = (JCOEF)dc;
    return sound && jpeg_code_advance(code) == 1 && block[0] == dc;
}

/* Leaves `data` with enough for any MCU, or with the rest of the interval. */
static void refill(struct entropy *entropy)
{
    if (entropy->marker || entropy->size - entropy->bit / 8 >= MOST_MCU_BYTES)
        return;
    entropy->size -= entropy->bit / 8;
    memmove(entropy->data, entropy->data + entropy->bit / 8, entropy->size);
    entropy->bit %= 8;
    while (!entropy->marker && entropy->size < BUFFER_BYTES) {
        const struct bytes rest = entropy->rest;
        const size_t most = MIN(rest.size, BUFFER_BYTES - entropy->size);
        const uint8_t *mark = memchr(rest.data, 0xff, most);
        const size_t plain = mark ? (size_t)(mark - rest.data) : most;
        memcpy(entropy->data + entropy->size, rest.data, plain);
        entropy->size += plain;
        const size_t taken = mark ? plain + 2 : plain;
        if (rest.size == 0 || taken > rest.size) {
            entropy->marker = -1;
            break;
        }
        entropy->rest = (struct bytes){rest.data + taken, rest.size - taken};
        if (mark && mark[1] == 0)
            entropy->data[entropy->size++] = 0xff;
        else if (mark)
            entropy->marker = mark[1];
    }
}

static void start_interval(struct entropy *entropy, uint32_t mcus)
{
    memset(entropy->predictions, 0, sizeof entropy->predictions);
    entropy->mcus_left_in_interval = mcus ? MIN(mcus, entropy->mcus_left) : entropy->mcus_left;
    entropy->mcus_left -= entropy->mcus_left_in_interval;
    entropy->marker = 0;
    entropy->size = entropy->bit = 0;
}

static bool end_interval(struct entropy *entropy)
{
    refill(entropy);
    const int restart = MARKER_RST0 + (int)(entropy->intervals_done++ % 8);
    return entropy->marker == (entropy->mcus_left > 0 ? restart : MARKER_EOI) &&
           div_up(entropy->bit, 8) == entropy->size;
}

static bool read_mcu(struct entropy *entropy, const struct jpeg_decompress_struct *jpeg,
                     JBLOCKROW *blocks)
{
    if (entropy->mcus_left_in_interval == 0)
        start_interval(entropy, jpeg->restart_interval);
    refill(entropy);
    struct cursor at = cursor_at(entropy->data, entropy->bit);
    for (int i = 0; i < jpeg->blocks_in_MCU; i++)
        if (!read_block(&at, &entropy->codings[i], *blocks[i]))
            return false;
    entropy->bit = at.bit;
    return at.bit <= 8 * entropy->size &&
           (--entropy->mcus_left_in_interval > 0 || end_interval(entropy));
}

boolean jpeg_read_mcu(j_decompress_ptr jpeg, JBLOCKROW *blocks)
{
    if (!read_mcu(jpeg->client_data, jpeg, blocks))
        jpeg_guard_doubt((j_common_ptr)jpeg);
    return TRUE;
}

bool jpeg_replace_entropy_decoder(struct jpeg_decompress_struct *jpeg)
{
    if (jpeg->arith_code || jpeg_has_multiple_scans(jpeg) ||
        jpeg->src->bytes_in_buffer < LEAST_SCAN_BYTES)
        return false;
    struct entropy *entropy =
        jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, sizeof *entropy);
    memset(entropy, 0, sizeof *entropy);
    if (!build_tables(entropy, jpeg))
        return false;
    entropy->rest = (struct bytes){jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer};
    entropy->mcus_left = jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan;
    jpeg->client_data = entropy;
    jpeg->entropy->decode_mcu = jpeg_read_mcu;
    return true;
}
