#include "cpu/vector/vector_avx2.h"

static inline floats read_some(const float *from, int left)
{
    return left >= LANES ? read_floats(from) : (floats)_mm256_zextps128_ps256(_mm_loadu_ps(from));
}

static inline void write_some(float *to, floats values, int left)
{
    if (left >= LANES)
        write_floats(to, values);
    else
        _mm_storeu_ps(to, _mm256_castps256_ps128(values));
}

#include "cpu/vector/layer_template.h"

void layer_row_avx2(const struct cpu_layer *call, int y)
{
    make_row(call, y);
}
