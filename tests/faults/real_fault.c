/* Linked with --wrap=gpu_primitive_of into a test build of blurd. A pass over an image of one
 * width reads from an address that is not mapped: a true, sticky device fault. */
#include "gpu/primitives/primitive.h"

enum { WIDTH_THAT_LOSES = 13 };

const struct gpu_primitive *
real_primitive_of(const struct pass *pass) __asm__("__real_gpu_primitive_of");
const struct gpu_primitive *
wrapped_primitive_of(const struct pass *pass) __asm__("__wrap_gpu_primitive_of");

static cudaError_t launch_astray(const struct gpu_pass *call, struct rect window)
{
    struct gpu_pass astray = *call;
    astray.source.pixels = NULL;
    return real_primitive_of(call->pass)->launch(&astray, window);
}

const struct gpu_primitive *wrapped_primitive_of(const struct pass *pass)
{
    static const struct gpu_primitive faulty = {.launch = launch_astray};
    return pass->source.width == WIDTH_THAT_LOSES ? &faulty : real_primitive_of(pass);
}
