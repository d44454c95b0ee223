/* One matrix of a resample pass, from the source or a plane of floats to a plane or the target. */
#pragma once

#include "cpu/primitives/resample_chains.h"
#include "cpu/primitives/strips.h"

/* Part of the image between two matrices. Both axes are circular, for the wrapping border: `area`
 * starts inside the image and is no larger, but may run off its end and on from 0. */
struct plane {
    struct rect area;
    size_t pitch;
    float *values; /* NULL stands for the pass's source or its target. */
};

/* Where input `i` is in a plane whose area starts at `start` on the matrix's axis. */
static inline int plane_place(const struct resample_matrix *matrix, int i, int start)
{
    i += i < start ? matrix->in_size - start : -start;
    return i < matrix->in_size ? i : i % matrix->in_size;
}

static inline float *plane_at(const struct plane *plane, int column, int row, int channels)
{
    return plane->values + (size_t)row * plane->pitch + (size_t)column * (size_t)channels;
}

/* In bytes. */
size_t plane_size(struct rect area, int channels);

/* The area of a matrix's input that an area of its output reads. */
struct rect area_behind(const struct resample_matrix *matrix, struct rect area);

/* An area at least as large as area_behind(), wherever the outputs are. */
struct rect largest_area_behind(const struct resample_matrix *matrix, struct rect area);

struct matrix_job {
    const struct resample_matrix *matrix;
    const struct plane *from, *to; /* The area of `from` holds the inputs of all of `to`. */
};

static inline const struct float_routines *matrix_routines(const struct cpu_pass *call,
                                                           const struct matrix_job *job)
{
    return job->from->values ? float_routines(call->simd) : source_routines(call->simd, call->pass);
}

struct matrix_runner {
    /* The scratch that one thread needs. The threads' parts lie at the start of call->scratch. */
    size_t (*thread_bytes)(const struct pass *pass, const struct resample_matrix *matrix);
    /* False if it was stopped. */
    bool (*run)(const struct cpu_pass *call, struct matrix_job *job);
};

extern const struct matrix_runner resample_x, resample_y;

/* A quicker way through a whole pass of this kind, at the SIMD levels that have sum_bytes(). */
bool resample_is_plain_shrink(const struct pass *pass);
extern const struct cpu_primitive resample_shrink;
