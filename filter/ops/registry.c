#include "filter/ops/op.h"

extern const struct op op_sharpen, op_edges, op_erode, op_dilate, op_open, op_close, op_pixelate,
    op_resize, op_crop;

const struct op *const op_registry[] = {
    &op_blur, &op_convolve, &op_sharpen,  &op_edges,  &op_erode, &op_dilate,
    &op_open, &op_close,    &op_pixelate, &op_resize, &op_crop,  NULL,
};
