/* The folded sum along x of cpu/primitives/folded.h. It is bound by loads, and a load that
 * straddles two cache lines costs double. So samples are widened to 16 bits and stored twice, with
 * each cache line repeating the second half of the one before. Any WORDS consecutive samples can
 * then be loaded from a single line. */
#include "cpu/primitives/folded.h"

#include "cpu/primitives/float_rows.h"
#include "cpu/vector/vector_avx2.h"

#define WORDS (2 * LANES)
enum { VECTORS = ROW_SLACK / WORDS };

static void spread(__m256i *line, const uint8_t *samples, ptrdiff_t length)
{
    line[0] = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i_u *)samples));
    for (ptrdiff_t i = 1; i * WORDS < length; i++)
        line[2 * i - 1] = line[2 * i] =
            _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i_u *)(samples + i * WORDS)));
}

/* The WORDS samples from `sample` on, or from a number of vectors after it. */
static inline __m256i read_words(const uint16_t *line, ptrdiff_t sample, ptrdiff_t vector)
{
    const uint16_t *first = line + sample + (sample & -WORDS);
    return _mm256_loadu_si256((const __m256i_u *)(first + 2 * WORDS * vector));
}

/* Adds two weighted vectors. Samples 0-3 and 8-11 go to sums[0], and the others to sums[1]. */
static inline void add_terms(ints sums[2], __m256i first, __m256i second, __m256i weights)
{
    sums[0] += (ints)_mm256_madd_epi16(_mm256_unpacklo_epi16(first, second), weights);
    sums[1] += (ints)_mm256_madd_epi16(_mm256_unpackhi_epi16(first, second), weights);
}

static inline void write_sums(float *to, const ints sums[2])
{
    const floats low = to_floats(sums[0]) / WHOLE_WEIGHT, high = to_floats(sums[1]) / WHOLE_WEIGHT;
    write_floats(to, _mm256_permute2f128_ps(low, high, 0x20));
    write_floats(to + LANES, _mm256_permute2f128_ps(low, high, 0x31));
}

void sum_folded_avx2(float *sums, int length, const uint8_t *samples,
                     const struct folded_kernel *kernel, void *line)
{
    const ptrdiff_t radius = kernel->radius, channels = kernel->channels;
    const ptrdiff_t centre = radius * channels;
    spread(line, samples, length + 2 * centre);

    const __m256i centre_weight = _mm256_set1_epi32((uint16_t)kernel->weights[0]);
    for (ptrdiff_t at = 0; at < length; at += VECTORS * WORDS) {
        const uint16_t *words = (const uint16_t *)line + 2 * at;
        ints totals[VECTORS][2] = {0};
        UNROLLED_FOR (v, VECTORS) {
            const __m256i middle = read_words(words, centre, v);
            add_terms(totals[v], middle, middle, centre_weight);
        }
        for (ptrdiff_t d = 1; d <= radius; d += 2) {
            const ptrdiff_t reach[2] = {d * channels, MIN(d + 1, radius) * channels};
            int32_t two_weights;
            memcpy(&two_weights, kernel->weights + d, sizeof two_weights);
            const __m256i weights = _mm256_set1_epi32(two_weights);
            UNROLLED_FOR (v, VECTORS) {
                __m256i folded[2];
                UNROLLED_FOR (i, 2)
                    folded[i] = _mm256_add_epi16(read_words(words, centre - reach[i], v),
                                                 read_words(words, centre + reach[i], v));
                add_terms(totals[v], folded[0], folded[1], weights);
            }
        }
        UNROLLED_FOR (v, VECTORS)
            write_sums(sums + at + v * WORDS, totals[v]);
    }
}
