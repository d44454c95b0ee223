/* Takes the place of the header of the same name, which is only PTX. */
#pragma once

#include "gpu/primitives/pixels.cuh"

inline void multiply_add_bytes(int4 &sums, uint4 a, uint2 b)
{
    fake_mma_operands operands;
    memcpy(operands.sums, &sums, sizeof sums);
    memcpy(operands.a, &a, sizeof a);
    memcpy(operands.b, &b, sizeof b);
    fake_warp_call(FAKE_SITE, WHOLE_WARP, &operands, fake_combine_mma);
    memcpy(&sums, operands.sums, sizeof sums);
}
