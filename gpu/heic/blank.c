/* Every block is predicted from its neighbours and has no residual. See ITU-T H.265, 7.3.8. */
#include "gpu/heic/blank.h"

#include <stdlib.h>

#include "gpu/heic/cabac.h"
#include "gpu/heic/slice.h"

enum { LOG2_LEAST = 3, LOG2_TREE = 5, TREE_SIDE = 1 << LOG2_TREE, QP = 26 };

struct blank_coder {
    int width, height;
    struct cabac cabac;
    struct cabac_context split, whole, likely_mode, own_chroma_mode, chroma_residual, luma_residual;
};

static void code_block(struct blank_coder *coder, int x, int y, int side)
{
    struct cabac *cabac = &coder->cabac;
    if (x >= coder->width || y >= coder->height)
        return;
    /* A block that crosses the edge splits with no flag. So no block has a smaller one above it or
     * to its left, and the flag needs only the first of its contexts. */
    if (x + side > coder->width || y + side > coder->height) {
        for (int i = 0; i < 4; i++)
            code_block(coder, x + i % 2 * side / 2, y + i / 2 * side / 2, side / 2);
        return;
    }
    if (side > 1 << LOG2_LEAST)
        cabac_put(cabac, &coder->split, 0);
    else
        cabac_put(cabac, &coder->whole, 1);
    cabac_put(cabac, &coder->likely_mode, 1);
    cabac_put_plain_zero(cabac); /* The first of the likely modes. */
    cabac_put(cabac, &coder->own_chroma_mode, 0);
    cabac_put(cabac, &coder->chroma_residual, 0);
    cabac_put(cabac, &coder->chroma_residual, 0);
    cabac_put(cabac, &coder->luma_residual, 0);
}

bool blank_make(struct blank *blank, int width, int height, int bits, bool ends_early)
{
    /* A tree has at most 9 blocks of 7 decisions, each of at most 6 bits, and escapes add half. */
    enum { MOST_TREE_BYTES = 80 };
    const int columns = (int)div_up((size_t)width, TREE_SIDE);
    const int trees = columns * (int)div_up((size_t)height, TREE_SIDE) - ends_early;
    *blank = (struct blank){
        .settings = {width, height, bits, LOG2_LEAST, LOG2_TREE, .log2_least_transform = 2,
                     .log2_most_transform = LOG2_TREE, .qp = QP},
        .memory = malloc(CODED_HEADROOM + (size_t)trees * MOST_TREE_BYTES),
    };
    if (!blank->memory)
        return false;
    uint8_t *data = blank->memory + CODED_HEADROOM;
    struct blank_coder coder = {
        width,
        height,
        cabac_start(data),
        .split = cabac_context(139, QP),
        .whole = cabac_context(184, QP),
        .likely_mode = cabac_context(184, QP),
        .own_chroma_mode = cabac_context(63, QP),
        .chroma_residual = cabac_context(94, QP),
        .luma_residual = cabac_context(141, QP),
    };
    for (int i = 0; i < trees; i++) {
        code_block(&coder, i % columns * TREE_SIDE, i / columns * TREE_SIDE, TREE_SIDE);
        cabac_put_end(&coder.cabac, i == trees - 1);
    }
    blank->slice = slice_with_header(&blank->settings, data, (size_t)(coder.cabac.out.next - data));
    return true;
}
