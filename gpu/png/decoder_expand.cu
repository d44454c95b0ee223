/* Widens a PNG's unfiltered rows to the image's layout: it looks up palettes, turns a transparent
 * colour into alpha, and puts 16-bit samples in the machine's byte order. A thread block takes each
 * row. */
#include "gpu/png/decoder_job.cuh"

namespace
{

constexpr int THREADS = 256;

template <int CHANNELS>
__global__ void __launch_bounds__(THREADS)
    look_up_rows(image target, const uint8_t *rows, const __grid_constant__ png_outline outline)
{
    __shared__ uint32_t palette[COUNT_OF(outline.palette)];
    static_assert(COUNT_OF(palette) == THREADS, "a thread copies each colour");
    memcpy(&palette[threadIdx.x], outline.palette[threadIdx.x], sizeof *palette);
    __syncthreads();
    const uint8_t *__restrict__ in = rows + blockIdx.x * target.stride;
    uint8_t *__restrict__ out = image_row(&target, (int)blockIdx.x);
    for (int x = (int)threadIdx.x; x < target.shape.width; x += THREADS) {
        const int bit = x * outline.bits; /* Packed samples start at the top of a byte. */
        const uint32_t colour = palette[(in[bit / 8] << bit % 8 & 255) >> (8 - outline.bits)];
        for (int channel = 0; channel < CHANNELS; channel++)
            out[x * CHANNELS + channel] = colour >> 8 * channel;
    }
}

template <typename Sample, int CHANNELS>
__global__ void __launch_bounds__(THREADS)
    widen_rows(image target, const uint8_t *rows, const __grid_constant__ png_outline outline)
{
    const auto *__restrict__ in =
        reinterpret_cast<const Sample *>(rows + blockIdx.x * target.stride);
    auto *__restrict__ out = reinterpret_cast<Sample *>(image_row(&target, (int)blockIdx.x));
    for (int x = (int)threadIdx.x; x < target.shape.width; x += THREADS) {
        bool is_key = true;
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++) {
            Sample sample = is_key ? 0 : (Sample)~0U;
            if (channel < outline.samples) {
                sample = in[x * outline.samples + channel];
                sample = sizeof sample == 2 ? sample << 8 | sample >> 8 : sample;
                is_key &= channel < 3 && sample == (Sample)outline.key[channel];
            }
            out[x * CHANNELS + channel] = sample;
        }
    }
}

} // namespace

cudaError_t png_launch_expand(const decoder_job &job, const png_outline &outline,
                              cudaStream_t stream)
{
    return with_layout(outline.shape, [&](auto sample, auto channels) {
        const auto kernel =
            outline.indexed ? look_up_rows<channels()> : widen_rows<decltype(sample), channels()>;
        return launch(kernel, {(unsigned)outline.shape.height, THREADS}, stream, job.target,
                      job.unfiltered, outline);
    });
}
