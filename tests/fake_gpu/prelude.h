/* The host's compiler reads this before each .cu file, as nvcc does cuda_runtime.h. */
#pragma once

#include <cuda_runtime.h>

/* launch.cuh declares the dynamic shared memory as an extern array, which is never defined here. */
#define __shared__
#include "gpu/runtime/launch.cuh"
#undef __shared__
#define shared_memory (static_cast<uint4 *>(fake_position.dynamic_shared))

/* AddressSanitizer guards both ends of a static variable. */
#define __shared__ static
