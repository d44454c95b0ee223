/* What `format`, `quality`, `lossless`, `frames` and `frame` come to for one source. */
#pragma once

#include "filter/lower/lowering.h"

/* The options of the file for the current picture, by this result's output keys. Fails if the
 * format that `same` stands for cannot hold the depth or the metadata that was asked for. */
bool format_choose(const struct lowering *lowering, int index, struct file_options *options);

/* Fails if frames, pages or pictures that the spec keeps would be lost. Warns of other frames.
 * Also fails if the file lacks the one frame that was asked for. */
bool format_check_frames(const struct lowering *lowering);
