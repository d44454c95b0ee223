/* Lets one routine run on a host thread or across a CUDA block of TEAM_SIZE threads. Every member
 * of the team calls it with the same arguments; on the host the team is one thread, and all this
 * compiles away. TEAM_RANK is the thread's index in the team, TEAM_SYNC() is a barrier, and
 * TEAM_ADD and TEAM_OR are atomic. The whole team shares a routine's scratch memory. */
#pragma once

#include "core/base.h"

#ifdef __cplusplus /* Only CUDA files are C++. */
#define TEAM_INLINE static __device__ __forceinline__
#define TEAM_RANK ((int)threadIdx.x)
#define TEAM_SIZE 512
#define TEAM_SYNC() __syncthreads()
#define TEAM_ADD(word, value) atomicAdd(word, value)
#define TEAM_OR(word, value) atomicOr(word, value)
#define TEAM_POPCOUNT __popc
#define TEAM_FFS __ffs
#else
#define TEAM_INLINE static inline
#define TEAM_RANK 0
#define TEAM_SIZE 1
#define TEAM_SYNC() ((void)0)
#define TEAM_ADD(word, value) (*(word) += (value))
#define TEAM_OR(word, value) (*(word) |= (value))
#define TEAM_POPCOUNT __builtin_popcount
#define TEAM_FFS __builtin_ffs
#endif
