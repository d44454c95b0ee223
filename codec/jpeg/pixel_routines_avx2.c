#include <immintrin.h>
#include <stdint.h>

typedef __m256i vector;
enum { LANES = 2 };
#define OP(name) _mm256_##name
#define in_each_lane _mm256_broadcastsi128_si256

static inline vector load_lanes(const void *const from[LANES])
{
    return _mm256_loadu2_m128i(from[1], from[0]);
}

static inline vector widen(const void *bytes)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128(bytes));
}

static inline void store_halves(void *firsts, void *lasts, vector values)
{
    _mm256_storeu2_m128i(lasts, firsts, _mm256_permute4x64_epi64(values, _MM_SHUFFLE(3, 1, 2, 0)));
}

static inline void store_in_turn(void *start, const vector three[3])
{
    __m256i_u *to = start;
    _mm256_storeu_si256(to, _mm256_permute2x128_si256(three[0], three[1], 0x20));
    _mm256_storeu_si256(to + 1, _mm256_blend_epi32(three[2], three[0], 0xf0));
    _mm256_storeu_si256(to + 2, _mm256_permute2x128_si256(three[1], three[2], 0x31));
}

#include "codec/jpeg/pixel_routines_template.h"

const struct jpeg_pixel_routines jpeg_pixel_routines_avx2 = {inverse_dct, paint_row};
