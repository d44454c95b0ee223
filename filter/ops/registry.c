#include "filter/ops/op.h"

extern const struct op op_sharpen, op_edges, op_erode, op_dilate, op_open, op_close, op_pixelate,
    op_resize, op_crop, op_fill, op_adjust, op_threshold, op_tophat, op_blackhat, op_rotate,
    op_flip, op_overlay;

const struct op *const op_registry[] = {
    &op_blur,      &op_convolve, &op_sharpen,  &op_edges,  &op_erode,    &op_dilate,  &op_open,
    &op_close,     &op_tophat,   &op_blackhat, &op_redact, &op_pixelate, &op_fill,    &op_adjust,
    &op_threshold, &op_resize,   &op_crop,     &op_rotate, &op_flip,     &op_overlay, NULL,
};
