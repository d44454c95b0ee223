/* Linked with --wrap=gpu_primitive_of into the test build of blurd on the fake GPU. A pass over an
 * image of one of these widths misbehaves, and any other runs its real kernels. */
#include <unistd.h>

#include "gpu/primitives/primitive.h"

enum { WIDTH_THAT_FAILS = 11, WIDTH_TOO_LARGE = 12, WIDTH_THAT_LOSES = 13, WIDTH_THAT_HANGS = 14 };

const struct gpu_primitive *
real_primitive_of(const struct pass *pass) __asm__("__real_gpu_primitive_of");
const struct gpu_primitive *
wrapped_primitive_of(const struct pass *pass) __asm__("__wrap_gpu_primitive_of");

static cudaError_t hang_or_fault(const void *width)
{
    while (*(const int *)width == WIDTH_THAT_HANGS)
        pause();
    return cudaErrorIllegalAddress;
}

static cudaError_t launch_badly(const struct gpu_pass *call, struct rect window)
{
    (void)window;
    const int width = call->source.shape.width;
    return width == WIDTH_THAT_FAILS
               ? cudaErrorLaunchOutOfResources
               : fake_enqueue(call->stream, hang_or_fault, &width, sizeof width);
}

static size_t scratch_bytes(const struct pass *pass)
{
    return pass->source.width == WIDTH_TOO_LARGE ? 1024 * GIB : 0;
}

const struct gpu_primitive *wrapped_primitive_of(const struct pass *pass)
{
    static const struct gpu_primitive faulty = {.scratch_bytes = scratch_bytes,
                                                .launch = launch_badly};
    const int width = pass->source.width;
    return width >= WIDTH_THAT_FAILS && width <= WIDTH_THAT_HANGS ? &faulty
                                                                  : real_primitive_of(pass);
}
