#include "codec/png/encode_fast.h"

const struct png_compressor png_fast_avx2 = PNG_FAST_COMPRESSOR;
