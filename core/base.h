/* What every file may assume: fixed-width types, a view of bytes, and small arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Headers that CUDA files include keep C linkage between these. */
#ifdef __cplusplus
#define C_API_BEGIN extern "C" {
#define C_API_END }
#else
#define C_API_BEGIN
#define C_API_END
#endif

/* One definition that both the host and the device compile. */
#ifdef __CUDACC__
#define SHARED_INLINE static __host__ __device__ __forceinline__
#else
#define SHARED_INLINE static inline
#endif

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Borrowed bytes, not terminated. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

SHARED_INLINE size_t div_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

SHARED_INLINE size_t round_up(size_t value, size_t multiple)
{
    return div_up(value, multiple) * multiple;
}
