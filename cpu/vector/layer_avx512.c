#include "cpu/vector/vector_avx512.h"

static inline __mmask16 first_lanes(int left)
{
    return (__mmask16)_bzhi_u32(0xffff, (unsigned)MIN(left, LANES));
}

static inline floats read_some(const float *from, int left)
{
    return _mm512_maskz_loadu_ps(first_lanes(left), from);
}

static inline void write_some(float *to, floats values, int left)
{
    _mm512_mask_storeu_ps(to, first_lanes(left), values);
}

#include "cpu/vector/layer_template.h"

void layer_row_avx512(const struct cpu_layer *call, int y)
{
    make_row(call, y);
}
