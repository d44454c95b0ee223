#include "codec/png/encode_fast.h"

const struct png_compressor png_fast = PNG_FAST_COMPRESSOR;
