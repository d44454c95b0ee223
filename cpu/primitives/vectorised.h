/* Macros that compile a tile's plain C loops twice, for any processor and for AVX2, and leave
 * vectorising them to the compiler. */
#pragma once

#include "cpu/primitives/primitive.h"

/* Marks every function that a vectorised task calls. Forced inlining compiles it with the task's
 * instruction set, and specialises its loops for constant arguments. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Defines `name(simd)`, which returns the cpu_tile_task that runs `task(call, tile, thread)`. */
#define VECTORISED_TASK(name, task)                            \
    TASK_INSTANCE(name##_plain, task, flatten)                 \
    TASK_INSTANCE(name##_avx2, task, flatten AVX2_TARGET)      \
    static cpu_tile_task *name(enum simd_level simd)           \
    {                                                          \
        return simd >= SIMD_AVX2 ? name##_avx2 : name##_plain; \
    }

#define TASK_INSTANCE(name, task, ...)                                                           \
    __attribute__((__VA_ARGS__)) static void name(const struct cpu_pass *call, struct rect tile, \
                                                  unsigned thread, void *context)                \
    {                                                                                            \
        (void)context;                                                                           \
        task(call, tile, thread);                                                                \
    }

#ifdef __x86_64__
#define AVX2_TARGET , target("avx2,fma,bmi,bmi2,popcnt")
#else
#define AVX2_TARGET
#endif

/* Calls `function(..., depth)` or `function(..., channels, depth)` with those as constants. */
#define WITH_DEPTH(shape, function, ...) \
    ((shape).depth == 8 ? function(__VA_ARGS__, 8) : function(__VA_ARGS__, 16))
#define WITH_LAYOUT(shape, function, ...)                                  \
    ((shape).channels == 1   ? WITH_DEPTH(shape, function, __VA_ARGS__, 1) \
     : (shape).channels == 2 ? WITH_DEPTH(shape, function, __VA_ARGS__, 2) \
     : (shape).channels == 3 ? WITH_DEPTH(shape, function, __VA_ARGS__, 3) \
                             : WITH_DEPTH(shape, function, __VA_ARGS__, 4))

SPECIALISED int read_sample(const void *row, ptrdiff_t index, int depth)
{
    return depth == 8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

SPECIALISED void write_sample(void *row, ptrdiff_t index, int sample, int depth)
{
    if (depth == 8)
        ((uint8_t *)row)[index] = (uint8_t)sample;
    else
        ((uint16_t *)row)[index] = (uint16_t)sample;
}

SPECIALISED uint8_t *pixel_address(const struct image *image, int x, int y)
{
    return image_row(image, y) + (size_t)x * (size_t)shape_pixel_bytes(image->shape);
}
