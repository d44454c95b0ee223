#include "codec/jpeg/codes.h"

#include <string.h>

static uint16_t code_for(uint32_t symbol, uint32_t length, enum jpeg_table_kind kind)
{
    const uint32_t zeros = symbol >> 4, size = symbol & 15;
    if (kind == JPEG_DC || size > 0 || zeros == 15)
        return (uint16_t)jpeg_code(length + size, size, zeros + 1);
    const uint32_t run_size = kind == JPEG_PROGRESSIVE_AC ? zeros : 0;
    return (uint16_t)jpeg_code(length + run_size, run_size, JPEG_END_OF_BLOCK);
}

bool jpeg_build_codes(struct jpeg_codes *codes, const uint8_t *table, enum jpeg_table_kind kind)
{
    if (!table)
        return false;
    memset(codes, 0, sizeof *codes);
    int bits = 0, index = 0;
    for (int length = 1; length <= 16; length++, bits *= 2) {
        const int count = table[length - 1], spare = JPEG_LOOKUP_BITS - length;
        if (bits + count >= 1 << length) /* No code may be all ones. */
            return false;
        for (int n = 0; n < count; n++, bits++, index++) {
            const uint8_t symbol = table[16 + index];
            if (kind == JPEG_DC && symbol > 15)
                return false;
            const uint16_t code = code_for(symbol, (uint32_t)length, kind);
            codes->in_order[index] = code;
            for (int rest = 0; spare >= 0 && rest < 1 << spare; rest++)
                codes->lookup[(bits << spare) + rest] = code;
        }
        if (spare < 0) {
            codes->limit[-spare - 1] = bits << (16 - length);
            codes->offset[-spare - 1] = index - bits;
        }
    }
    return true;
}
