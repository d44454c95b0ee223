/* CUDA's intrinsics in which threads wait for one another. They are macros, to name their site. */
#pragma once

#include "tests/fake_gpu/warp.h"

#define FAKE_QUOTED(text) #text
#define FAKE_SITE_AT(line) __FILE__ ":" FAKE_QUOTED(line)
#define FAKE_SITE FAKE_SITE_AT(__LINE__)

inline int fake_all_voted(fake_votes votes)
{
    return votes.yes == votes.all;
}

#define __syncthreads() ((void)fake_barrier(FAKE_SITE, false))
#define __syncthreads_count(vote) (fake_barrier(FAKE_SITE, vote).yes)
#define __syncthreads_or(vote) ((int)(__syncthreads_count(vote) > 0))
#define __syncthreads_and(vote) fake_all_voted(fake_barrier(FAKE_SITE, vote))
#define __nanosleep(nanoseconds) fake_yield()

inline void fake_sync_warp(const char *site, unsigned mask = ~0U)
{
    fake_warp_call(site, mask, nullptr, nullptr);
}

#define __syncwarp(...) fake_sync_warp(FAKE_SITE __VA_OPT__(, ) __VA_ARGS__)

inline unsigned fake_ballot(const char *site, unsigned mask, bool vote)
{
    unsigned word = vote;
    fake_warp_call(site, mask, &word, fake_combine_ballot);
    return word;
}

#define __ballot_sync(mask, vote) fake_ballot(FAKE_SITE, mask, vote)
#define __any_sync(mask, vote) ((int)(__ballot_sync(mask, vote) != 0))
#define __all_sync(mask, vote) ((int)(__ballot_sync(mask, !(vote)) == 0))

enum fake_source { FAKE_LANE, FAKE_UP, FAKE_DOWN, FAKE_XOR };

/* The warp is cut into segments of `width` lanes. A lane keeps its own value if its source lies
 * outside its segment, except that FAKE_LANE wraps round and FAKE_XOR may read an earlier one. */
template <fake_source SOURCE, typename T, typename Value = decltype(+T())>
Value fake_shuffle(const char *site, unsigned mask, T value, int n, int width = FAKE_WARP)
{
    const int lane = fake_position.lane, first = lane & -width;
    const int source = SOURCE == FAKE_LANE   ? first + (n & (width - 1))
                       : SOURCE == FAKE_UP   ? lane - (n & 31)
                       : SOURCE == FAKE_DOWN ? lane + (n & 31)
                                             : lane ^ (n & 31);
    const bool outside = source >= first + width || (SOURCE == FAKE_UP && source < first);
    union word {
        Value value;
        uint64_t bits;
    } word = {.bits = 0};
    word.value = value;
    fake_shuffle_operands operands = {word.bits, 0, outside ? lane : source};
    fake_warp_call(site, mask, &operands, fake_combine_shuffle);
    word.bits = operands.result;
    return word.value;
}

#define __shfl_sync(...) fake_shuffle<FAKE_LANE>(FAKE_SITE, __VA_ARGS__)
#define __shfl_up_sync(...) fake_shuffle<FAKE_UP>(FAKE_SITE, __VA_ARGS__)
#define __shfl_down_sync(...) fake_shuffle<FAKE_DOWN>(FAKE_SITE, __VA_ARGS__)
#define __shfl_xor_sync(...) fake_shuffle<FAKE_XOR>(FAKE_SITE, __VA_ARGS__)
