#include "tests/fake_gpu/warp.h"

void fake_combine_ballot(void *const operands[FAKE_WARP])
{
    unsigned ballot = 0;
    for (int lane = 0; lane < FAKE_WARP; lane++)
        if (operands[lane])
            ballot |= *(unsigned *)operands[lane] << lane;
    for (int lane = 0; lane < FAKE_WARP; lane++)
        if (operands[lane])
            *(unsigned *)operands[lane] = ballot;
}

void fake_combine_shuffle(void *const operands[FAKE_WARP])
{
    for (int lane = 0; lane < FAKE_WARP; lane++) {
        struct fake_shuffle_operands *own = operands[lane];
        if (!own)
            continue;
        const struct fake_shuffle_operands *source = operands[own->source];
        own->result = source ? source->value : 0xcdcdcdcdcdcdcdcd;
    }
}

/* Lane 4g + t has bytes 4t to 4t + 3 of each half of row g, row g + 8 and column g. It gets the
 * sums of columns 2t and 2t + 1 in those two rows. */
void fake_combine_mma(void *const operands[FAKE_WARP])
{
    int16_t rows[16][32], columns[8][32];
    for (int lane = 0; lane < FAKE_WARP; lane++) {
        const struct fake_mma_operands *own = operands[lane];
        for (int half = 0; half < 2; half++) {
            for (int i = 0; i < 4; i++) {
                const int g = lane / 4, k = 16 * half + lane % 4 * 4 + i;
                rows[g][k] = (int16_t)own->a[2 * half][i];
                rows[g + 8][k] = (int16_t)own->a[2 * half + 1][i];
                columns[g][k] = own->b[half][i];
            }
        }
    }
    for (int row = 0; row < 16; row++) {
        for (int column = 0; column < 8; column++) {
            int sum = 0;
            for (int k = 0; k < 32; k++)
                sum += rows[row][k] * columns[column][k];
            struct fake_mma_operands *own = operands[row % 8 * 4 + column / 2];
            own->sums[row / 8 * 2 + column % 2] += (uint32_t)sum;
        }
    }
}
