#include "codec/png/unfilter_diagonal.h"

void png_unfilter_avx2(const struct png_band *band)
{
    unfilter_in_vectors(band);
}
