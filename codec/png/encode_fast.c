#include "codec/png/encode_fast.h"

static inline uint64_t repeats_at(const uint8_t *bytes)
{
    uint8_t flags[GROUP];
    for (int i = 0; i < GROUP; i++)
        flags[i] = bytes[i] == bytes[i - 1];
    uint64_t repeats = 0;
    for (int i = 0; i < GROUP; i += 8) {
        uint64_t eight;
        memcpy(&eight, flags + i, sizeof eight);
        /* The product gathers each byte's lowest bit in the top byte. */
        repeats |= eight * 0x0102040810204080 >> 56 << i;
    }
    return repeats;
}

static inline bool are_small(const uint8_t *bytes)
{
    uint8_t any = 0;
    for (int i = 0; i < GROUP; i++)
        any |= (uint8_t)(bytes[i] + SMALL_VALUES / 2);
    return any < SMALL_VALUES;
}

const struct png_compressor png_fast = PNG_FAST_COMPRESSOR;
