/* An open device: what gpu_open() makes, and what each job on it uses. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/lane_pool.h"
#include "gpu/runtime/worker.h"

struct device {
    struct gpu gpu;
    int number;
    char name[256];
    struct lane_pool pool;
    struct worker worker;
    struct jpeg_encoder *jpeg_encoder; /* May be NULL. */
};

/* The `run` of struct gpu. */
enum gpu_outcome device_run_job(struct gpu *gpu, const struct gpu_job *job,
                                struct gpu_result *result, struct error *error);
