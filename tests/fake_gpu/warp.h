/* The instructions that pass values between a warp's lanes, each as a fake_combine. */
#pragma once

#include "tests/fake_gpu/block.h"

C_API_BEGIN

/* Each lane brings an unsigned: its vote, and afterwards the whole ballot. */
fake_combine fake_combine_ballot;

/* A lane whose source takes no part gets rubbish. */
struct fake_shuffle_operands {
    uint64_t value, result;
    int source;
};
fake_combine fake_combine_shuffle;

/* PTX's mma.m16n8k32.row.col.s32.s8.u8.s32, with each lane's registers in the instruction's order.
 */
struct fake_mma_operands {
    uint32_t sums[4];
    int8_t a[4][4];
    uint8_t b[2][4];
};
fake_combine fake_combine_mma;

C_API_END
