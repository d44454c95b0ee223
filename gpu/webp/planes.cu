/* Turns pixels into macroblocks of BT.601 Y, U and V. A thread has a square of 2x2 pixels, so 4
 * lanes in a row have a luma block, and 16 have a block of U and one of V.
 *
 * The colour of a wholly clear pixel has no effect. */
#include "gpu/webp/job.cuh"
#include "gpu/webp/lanes.cuh"

namespace
{

constexpr int SQUARES = 64;

/* A decoder interpolates chroma, which blurs it. To make up for that, a square's chroma moves away
 * from that of the pixels around it, by this share of the difference. */
constexpr float SHARPENING = 0.2F;

/* How much more an error counts in a wholly smooth macroblock, where nothing hides it. */
constexpr float SMOOTH_IMPORTANCE = 2.5F;

struct colour {
    float red, green, blue;
};

/* A sum of colours, each times its weight. */
struct colour_sum {
    int red, green, blue, weight;

    __device__ colour_sum operator+(const colour_sum &other) const
    {
        return {red + other.red, green + other.green, blue + other.blue, weight + other.weight};
    }

    __device__ colour mean_or(colour otherwise) const
    {
        if (weight == 0)
            return otherwise;
        const float share = 1 / (float)weight;
        return {(float)red * share, (float)green * share, (float)blue * share};
    }
};

/* Past the picture's edges, its last pixels repeat. */
template <int CHANNELS> __device__ colour_sum pixel_at(const pixel_view &view, int x, int y)
{
    const uint8_t *pixel = view.pixels +
                           (size_t)min(max(y, 0), view.shape.height - 1) * view.stride +
                           min(max(x, 0), view.shape.width - 1) * CHANNELS;
    const int red = pixel[0], green = pixel[CHANNELS > 2 ? 1 : 0],
              blue = pixel[CHANNELS > 2 ? 2 : 0];
    /* White and black count for less, since clamping hides part of any error in their chroma. */
    const int headroom = min(255 - min(min(red, green), blue), max(max(red, green), blue));
    const int weight = (CHANNELS % 2 ? 1 : pixel[CHANNELS - 1]) * (56 + min(headroom, 32));
    return {weight * red, weight * green, weight * blue, weight};
}

template <int LANES> __device__ colour_sum sum_of_colours(colour_sum own)
{
    return {sum_of_lanes<LANES>(own.red), sum_of_lanes<LANES>(own.green),
            sum_of_lanes<LANES>(own.blue), sum_of_lanes<LANES>(own.weight)};
}

__device__ float weighted(colour value, colour weights)
{
    return fmaf(value.red, weights.red,
                fmaf(value.green, weights.green, value.blue * weights.blue));
}

__device__ uint8_t luma_of(colour value)
{
    const int luma = (int)(weighted(value, {0.256788F, 0.504129F, 0.097906F}) + 16.5F);
    /* One step past white or black, a small error is clamped away, so backgrounds stay pure. */
    return (uint8_t)(luma + (luma == 235) - (luma == 16));
}

__device__ uint8_t chroma_of(colour square, colour around, colour weights)
{
    const float own = weighted(square, weights);
    return (uint8_t)fminf(fmaxf(fmaf(own - weighted(around, weights), SHARPENING, own) + 128.5F, 0),
                          255);
}

/* `slope` is of the thread's square. */
__device__ void note_detail(const vp8_job &job, source_macroblock &out, int slope)
{
    const int smooth_squares = __syncthreads_count(slope <= 1);
    const bool is_steep = __syncthreads_or(slope > 3), has_edge = __syncthreads_or(slope > 8);
    if (threadIdx.x > 0)
        return;
    out.importance =
        1 + (SMOOTH_IMPORTANCE - 1) * (float)max(2 * smooth_squares - SQUARES, 0) / SQUARES;
    /* So a smooth picture has under 1 in 20 macroblocks that are steep, or 1 in 200 with an edge.
     */
    if (is_steep)
        atomicAdd(&job.state->detail, has_edge ? 200U : 20U);
}

template <int CHANNELS>
__global__ void __launch_bounds__(SQUARES) planes_kernel(const __grid_constant__ vp8_job job)
{
    const int index = blockIdx.x, own = threadIdx.x;
    /* Within the macroblock. The bits of `own` take turns between the axes. */
    const int x = (own & 1) * 2 + (own & 4) + (own & 16) / 2,
              y = (own & 2) + (own & 8) / 2 + (own & 32) / 4;
    const int left = index % job.columns * MACROBLOCK_SIDE + x,
              top = index / job.columns * MACROBLOCK_SIDE + y;
    const auto at = [&](int across, int down) {
        return pixel_at<CHANNELS>(job.view, left + across, top + down);
    };
    const colour_sum pixels[4] = {at(0, 0), at(1, 0), at(0, 1), at(1, 1)};
    const colour_sum square = pixels[0] + pixels[1] + pixels[2] + pixels[3];
    const colour_sum around =
        at(0, -1) + at(1, -1) + at(-1, 0) + at(2, 0) + at(-1, 1) + at(2, 1) + at(0, 2) + at(1, 2);

    /* Clear pixels take the mean of the visible ones nearby, which costs few bits. Chroma shows a
     * pixel beyond its own block. */
    constexpr bool HAS_ALPHA = CHANNELS % 2 == 0;
    const colour_sum of_luma_block = HAS_ALPHA ? sum_of_colours<4>(square) : square;
    const colour_sum of_chroma_block = HAS_ALPHA ? sum_of_colours<16>(square + around) : square;
    const colour filler = of_luma_block.mean_or(of_chroma_block.mean_or({}));

    source_macroblock &out = job.sources[index];
    const int luma_block = y / 4 * 4 + x / 4, u_block = LUMA_BLOCKS + own / 16,
              v_block = u_block + 4;
    int luma[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        luma[i] = out.samples[luma_block][(y % 4 + i / 2) * 4 + x % 4 + i % 2] =
            luma_of(pixels[i].mean_or(filler));
    const colour mean = square.mean_or(around.mean_or(filler)), mean_around = around.mean_or(mean);
    const int sample = y % 8 * 2 + x % 8 / 2;
    out.samples[u_block][sample] =
        chroma_of(mean, mean_around, {-0.148223F, -0.290993F, 0.439216F});
    out.samples[v_block][sample] =
        chroma_of(mean, mean_around, {0.439216F, -0.367788F, -0.071427F});
    note_detail(job, out, abs(luma[0] - luma[3]) + abs(luma[1] - luma[2]));
    /* Black shapes are cheapest on black, which is what the filler is far from any visible pixel.
     */
    const bool is_black = HAS_ALPHA && __syncthreads_or(square.weight) &&
                          !__syncthreads_or(square.red | square.green | square.blue);
    if (own % 4 == 0)
        out.hidden[luma_block] = of_luma_block.weight == 0 && !is_black;
    if (own % 16 == 0)
        out.hidden[u_block] = out.hidden[v_block] = of_chroma_block.weight == 0 && !is_black;
}

} // namespace

cudaError_t vp8_launch_planes(const vp8_job &job, cudaStream_t stream)
{
    return with_channels(job.view.shape, [&](auto channels) {
        return launch(planes_kernel<channels()>, {(unsigned)job.count, SQUARES}, stream, job);
    });
}
