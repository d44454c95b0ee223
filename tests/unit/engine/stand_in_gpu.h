/* A `struct gpu` that does its work on the CPU, and goes wrong when it is told to. It decodes JPEG
 * and encodes PNG itself, so that jobs take both of the ways in and out. */
#pragma once

#include "gpu/gpu.h"

/* Each step first asks `verdict`, and returns that instead of working unless it is GPU_DONE.
 * `is_decoding` says whether the job gave the device a file. */
struct gpu *stand_in_gpu(enum gpu_outcome (*verdict)(bool is_decoding));

/* The holds and unpacked files that jobs have now. */
int stand_in_gpu_loans(void);
