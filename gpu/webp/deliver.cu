/* Joins the payloads for the host: alpha, the VP8 frame's first bytes, and its two partitions. Most
 * fit in pinned memory, and then cost one wait and no copy. */
#include "gpu/webp/alpha_job.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr uint32_t FRAME_HEAD_BYTES = 10;

/* Digits overflow by little, so a carry passes only through digits that are all ones. */
__device__ uint32_t carried_digit(const unsigned long long *digits, uint32_t count, uint32_t at)
{
    const auto with_overflow = [&](uint32_t i) {
        return i >= count ? 0
                          : (digits[i] & UINT32_MAX) + (i + 1 < count ? digits[i + 1] >> 32 : 0);
    };
    uint32_t later = at + 1;
    while (with_overflow(later) == UINT32_MAX)
        later++;
    return (uint32_t)(with_overflow(at) + (with_overflow(later) >> 32));
}

__device__ uint8_t frame_byte(const vp8_job &job, uint32_t at)
{
    const uint32_t *bytes = job.state->bytes;
    if (at < FRAME_HEAD_BYTES) {
        constexpr uint64_t SHOWN_KEY_FRAME = 0x10, START_CODE = 0x2a019d;
        const uint64_t tag = SHOWN_KEY_FRAME | bytes[MODE_PARTITION] << 5 | START_CODE << 24;
        const uint32_t sides = job.view.shape.width | job.view.shape.height << 16;
        return (uint8_t)(at < 6 ? tag >> 8 * at : sides >> 8 * (at - 6));
    }
    at -= FRAME_HEAD_BYTES;
    const int part = at < bytes[MODE_PARTITION] ? MODE_PARTITION : TOKEN_PARTITION;
    at -= part == MODE_PARTITION ? 0 : bytes[MODE_PARTITION];
    return (uint8_t)(carried_digit(job.partitions[part].digits, digit_count(bytes[part]), at / 4) >>
                     (24 - at % 4 * 8));
}

__global__ void __launch_bounds__(THREADS)
    deliver_kernel(const __grid_constant__ vp8_job colour, const alpha_job alpha,
                   uint8_t *on_device, gpu_webp_parcel *parcel, size_t room)
{
    const bool translucent = alpha.state && alpha.state->translucent;
    const uint32_t *bytes = colour.state->bytes, alpha_bytes = translucent ? alpha.state->bytes : 0;
    const bool whole =
        bytes[MODE_PARTITION] && bytes[TOKEN_PARTITION] && (!translucent || alpha_bytes);
    const uint32_t colour_bytes =
        whole ? FRAME_HEAD_BYTES + bytes[MODE_PARTITION] + bytes[TOKEN_PARTITION] : 0;
    const uint32_t size = whole ? alpha_bytes + colour_bytes : 0;
    const bool fits = sizeof *parcel + round_up(size, 4) <= room;
    const uint32_t thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread == 0)
        *parcel = {alpha_bytes, colour_bytes, fits ? nullptr : on_device};

    uint32_t *out =
        fits ? reinterpret_cast<uint32_t *>(parcel + 1) : reinterpret_cast<uint32_t *>(on_device);
    for (uint32_t first = 4 * thread; first < size; first += 4 * gridDim.x * THREADS) {
        uint32_t word = 0;
        for (uint32_t at = first; at < min(first + 4, size); at++)
            word |= (uint32_t)(at < alpha_bytes ? reinterpret_cast<const uint8_t *>(alpha.words)[at]
                                                : frame_byte(colour, at - alpha_bytes))
                    << at % 4 * 8;
        out[first / 4] = word;
    }
}

} // namespace

cudaError_t webp_launch_delivery(const vp8_job &colour, const alpha_job &alpha, uint8_t *on_device,
                                 gpu_webp_parcel *parcel, size_t room, cudaStream_t stream)
{
    return launch(deliver_kernel, {striding_blocks(colour.count, 32), THREADS}, stream, colour,
                  alpha, on_device, parcel, room);
}
