/* Lets one routine run on a host thread or across a CUDA block. Every member of the team calls it
 * with the same arguments; on the host the team is one thread, and all this compiles away. */
#pragma once

#include "core/base.h"

#ifdef __cplusplus /* Only CUDA files are C++. */
#define TEAM_INLINE static __device__ __forceinline__
#define TEAM_RANK ((int)threadIdx.x)
#define TEAM_SIZE ((int)blockDim.x)
#define TEAM_SYNC() __syncthreads()
#define TEAM_ADD(word, value) atomicAdd(word, value)
#define TEAM_OR(word, value) atomicOr(word, value)
#else
#define TEAM_INLINE static inline
#define TEAM_RANK 0
#define TEAM_SIZE 1
#define TEAM_SYNC() ((void)0)
#define TEAM_ADD(word, value) (*(word) += (value))
#define TEAM_OR(word, value) (*(word) |= (value))
#endif
