#include "codec/png/encode_fast.h"

#include <immintrin.h>

static inline uint64_t repeats_at(const uint8_t *bytes)
{
    uint64_t repeats = 0;
    for (int i = 0; i < GROUP; i += (int)sizeof(__m256i)) {
        const __m256i equal =
            _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(bytes + i)),
                              _mm256_loadu_si256((const __m256i *)(bytes + i - 1)));
        repeats |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << i;
    }
    return repeats;
}

static inline bool are_small(const uint8_t *bytes)
{
    __m256i any = _mm256_setzero_si256();
    for (int i = 0; i < GROUP; i += (int)sizeof(__m256i))
        any |= _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)(bytes + i)),
                               _mm256_set1_epi8(SMALL_VALUES / 2));
    return _mm256_testz_si256(any, _mm256_set1_epi8(-SMALL_VALUES));
}

const struct png_compressor png_fast_avx2 = PNG_FAST_COMPRESSOR;
