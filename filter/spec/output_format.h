/* The formats that `same` and `auto` stand for. Any thread. */
#pragma once

#include "codec/codec.h"

const struct codec *format_same(const struct codec *source, const struct source_info *info);

/* `depth` is the key's value, or 0. */
const struct codec *format_auto(const struct source_info *source, bool accepts_webp, int depth);
