#include <immintrin.h>
#include <stdint.h>

typedef __m512i vector;
enum { LANES = 4 };
#define OP(name) _mm512_##name
#define in_each_lane _mm512_broadcast_i32x4

static inline vector load_lanes(const void *const from[LANES])
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu2_m128i(from[1], from[0])),
                              _mm256_loadu2_m128i(from[3], from[2]), 1);
}

static inline vector widen(const void *bytes)
{
    return _mm512_cvtepu8_epi16(_mm256_loadu_si256(bytes));
}

static inline void store_halves(void *firsts, void *lasts, vector values)
{
    values = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), values);
    _mm256_storeu_si256(firsts, _mm512_castsi512_si256(values));
    _mm256_storeu_si256(lasts, _mm512_extracti64x4_epi64(values, 1));
}

/* In its comments, b2 is lane 2 of the second vector. */
static inline void store_in_turn(uint8_t *to, const vector three[3])
{
    enum { EVEN_LANES = _MM_SHUFFLE(2, 0, 2, 0), ODD_LANES = _MM_SHUFFLE(3, 1, 3, 1) };
    const vector a = three[0], b = three[1], c = three[2];
    const vector ab = _mm512_shuffle_i64x2(a, b, EVEN_LANES);              /* a0 a2 b0 b2 */
    const vector ca = _mm512_shuffle_i64x2(c, a, _MM_SHUFFLE(3, 1, 2, 0)); /* c0 c2 a1 a3 */
    const vector bc = _mm512_shuffle_i64x2(b, c, ODD_LANES);               /* b1 b3 c1 c3 */
    _mm512_storeu_si512(to, _mm512_shuffle_i64x2(ab, ca, EVEN_LANES));
    _mm512_storeu_si512(to + 64, _mm512_shuffle_i64x2(bc, ab, _MM_SHUFFLE(3, 1, 2, 0)));
    _mm512_storeu_si512(to + 128, _mm512_shuffle_i64x2(ca, bc, ODD_LANES));
}

#include "codec/jpeg/pixel_routines_template.h"

const struct jpeg_pixel_routines jpeg_pixel_routines_avx512 = {inverse_dct, paint_row};
