#include "codec/gif/lzw_write.h"

#include <string.h>

#include "codec/byte_order.h"
#include "codec/gif/lzw.h"

enum { CODE_BITS = 12, SLOT_BITS = 14, SUB_BLOCK_BYTES = 255 };

/* A hash table. An entry is a string's key (its last value, and the code of the rest of it) above
 * the string's own code. An empty one is 0. */
struct strings {
    uint32_t slots[1 << SLOT_BITS];
};

struct coder {
    uint8_t *out;
    uint64_t bits;
    int bit_count;
    int literal_width, width;
    uint32_t next_code;
};

size_t lzw_write_bound(size_t pixels)
{
    /* 12 bits a pixel, a clear code for every 3,838 or more, and a length byte for every 255. */
    return pixels * 3 / 2 + pixels / 128 + 32;
}

static inline void put_code(struct coder *coder, uint32_t code)
{
    coder->bits |= (uint64_t)code << coder->bit_count;
    coder->bit_count += coder->width;
    store_le64(coder->out, coder->bits);
    coder->out += coder->bit_count / 8;
    coder->bits >>= coder->bit_count & ~7;
    coder->bit_count &= 7;
}

static inline void start_again(struct coder *coder, struct strings *strings)
{
    const uint32_t clear_code = 1U << coder->literal_width;
    put_code(coder, clear_code);
    memset(strings->slots, 0, sizeof strings->slots);
    coder->width = coder->literal_width + 1;
    coder->next_code = clear_code + 2;
}

static inline uint32_t key_of(uint32_t string, uint32_t value)
{
    return value << CODE_BITS | string;
}

static inline uint32_t first_slot_of(uint32_t string, uint32_t value)
{
    /* Only an exclusive or has to wait for `string`, which the last pixel's look-up gives. */
    return (value * 0x9e3779b1U >> (32 - SLOT_BITS)) ^ string;
}

/* The slot that has the key, or else the empty one where it belongs. */
static inline uint32_t slot_of(const struct strings *strings, uint32_t string, uint32_t value)
{
    /* One value's strings lie close together, so each step leaps past them. An odd step reaches
     * every slot. */
    enum { STEP = LZW_CODES + 3 };
    uint32_t slot = first_slot_of(string, value);
    while (strings->slots[slot] && strings->slots[slot] >> CODE_BITS != key_of(string, value))
        slot = (slot + STEP) % COUNT_OF(strings->slots);
    return slot;
}

/* A reader widens its codes once it has used up those that fit. */
static inline void end_string(struct coder *coder, uint32_t string)
{
    put_code(coder, string);
    coder->width += coder->next_code == 1U << coder->width && coder->width < CODE_BITS;
}

/* Goes on with `string`, and returns the one that the row ends in. */
static uint32_t code_row(struct coder *shared, struct strings *strings,
                         const struct lzw_alphabet *alphabet, const uint16_t *codes, int count,
                         uint32_t string)
{
    struct coder coder = *shared; /* In registers, which a store of bytes cannot alias. */
    uint32_t next = count > 0 ? alphabet->values[codes[0]] : 0;
    for (int x = 0; x < count; x++) {
        const uint32_t value = next;
        /* In a photograph, the processor often guesses wrong whether a string goes on. It recovers
         * sooner if the next pixel's value and likely slot have been fetched before that branch. */
        next = alphabet->values[codes[MIN(x + 1, count - 1)]];
        __builtin_prefetch(&strings->slots[first_slot_of(value, next)]);
        const uint32_t slot = slot_of(strings, string, value);
        if (strings->slots[slot]) {
            string = strings->slots[slot] % LZW_CODES;
            continue;
        }
        end_string(&coder, string);
        if (coder.next_code < LZW_CODES) {
            strings->slots[slot] = key_of(string, value) << CODE_BITS | coder.next_code++;
        } else {
            start_again(&coder, strings);
        }
        string = value;
    }
    *shared = coder;
    return string;
}

static size_t blocked_size(size_t size)
{
    return size + div_up(size, SUB_BLOCK_BYTES) + 1;
}

/* Cuts the data into sub-blocks where it lies, starting with the last. */
static void cut_into_sub_blocks(uint8_t *data, size_t size)
{
    data[blocked_size(size) - 1] = 0;
    for (size_t block = div_up(size, SUB_BLOCK_BYTES); block-- > 0;) {
        const size_t from = block * SUB_BLOCK_BYTES, length = MIN(size - from, SUB_BLOCK_BYTES);
        memmove(data + from + block + 1, data + from, length);
        data[from + block] = (uint8_t)length;
    }
}

size_t lzw_write(const struct gif_patch *patch, const struct lzw_alphabet *alphabet, uint8_t *out,
                 size_t to_beat, struct work *work)
{
    struct strings strings;
    *out++ = (uint8_t)alphabet->bits;
    struct coder coder = {out, .literal_width = alphabet->bits, .width = alphabet->bits + 1};
    start_again(&coder, &strings);
    uint32_t string = alphabet->values[patch->codes[gif_patch_row(patch, 0)]];
    for (int y = 0; y < patch->place.height; y++) {
        if (!work_continue(work) || (size_t)(coder.out - out) >= to_beat)
            return 0;
        const int done = y == 0;
        string = code_row(&coder, &strings, alphabet, patch->codes + gif_patch_row(patch, y) + done,
                          patch->place.width - done, string);
    }
    end_string(&coder, string);
    put_code(&coder, (1U << alphabet->bits) + 1);
    const size_t size = (size_t)(coder.out - out) + (coder.bit_count > 0);
    cut_into_sub_blocks(out, size);
    return 1 + blocked_size(size) < to_beat ? 1 + blocked_size(size) : 0;
}
