/* Joins the payloads of a PNG's IDAT chunks into one zlib stream, and checks their CRCs.
 *
 * A warp takes each segment. A CRC is linear, so each lane computes the remainder of its own bytes,
 * multiplies it by x^8 for every byte that follows in the chunk, and the results are XORed. */
#include "codec/byte_order.h"
#include "gpu/png/crc.cuh"
#include "gpu/png/decoder_job.cuh"

namespace
{

constexpr int THREADS = 256, TYPE_BYTES = 4;
constexpr uint32_t X_TO_THE_8 = ONE >> 8;

struct crc_tables {
    uint32_t to_end[WARP];  /* x^(8 n), where n counts a lane's last byte and those after it. */
    uint32_t squares[WARP]; /* x^(8 * 2^i). */
    /* Multiplies a remainder by x^(8 WARP), which advances it to the lane's next byte: one table
     * for each of its own four bytes. */
    uint32_t round[4 * 256];
};

constexpr crc_tables make_crc_tables()
{
    crc_tables tables = {};
    uint32_t power = ONE, square = X_TO_THE_8;
    for (int i = 0; i < WARP; i++, square = multiply(square, square)) {
        tables.to_end[WARP - 1 - i] = power = multiply(power, X_TO_THE_8);
        tables.squares[i] = square;
    }
    for (uint32_t i = 0; i < COUNT_OF(tables.round); i++)
        tables.round[i] = multiply(i % 256 << i / 256 * 8, power);
    return tables;
}

__device__ const crc_tables CRC_TABLES = make_crc_tables();

/* Lanes take the bytes in turn, with the last lane on the last byte. The CRC also covers the
 * chunk's type, and its initial value of all ones is the same as inverting the type. */
__device__ uint32_t copy_and_divide(uint8_t *__restrict__ out, const uint8_t *__restrict__ in,
                                    png_segment segment, const uint32_t *round)
{
    const int size = (int)segment.size, first = segment.before ? 0 : -TYPE_BYTES;
    int i = first + (size - first + (int)threadIdx.x) % WARP;
    uint32_t remainder = 0;
    if (i < 0) {
        remainder = in[i] ^ 255;
        i += WARP;
    }
#pragma unroll 8
    for (; i < size; i += WARP) {
        out[i] = in[i];
        remainder = in[i] ^ round[remainder & 255] ^ round[256 + (remainder >> 8 & 255)] ^
                    round[512 + (remainder >> 16 & 255)] ^ round[768 + (remainder >> 24)];
    }
    return multiply(remainder, CRC_TABLES.to_end[threadIdx.x % WARP]);
}

__global__ void __launch_bounds__(THREADS) join_idats(const __grid_constant__ decoder_job job)
{
    __shared__ uint32_t round[COUNT_OF(CRC_TABLES.round)];
    for (uint32_t i = threadIdx.x; i < COUNT_OF(round); i += THREADS)
        round[i] = CRC_TABLES.round[i];
    __syncthreads();
    const uint32_t index = (blockIdx.x * THREADS + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
    if (index >= job.segment_count)
        return;

    const png_segment segment = job.segments[index];
    const uint8_t *in = job.chunks + segment.from;
    uint32_t remainder =
        copy_and_divide(reinterpret_cast<uint8_t *>(job.stream) + segment.to, in, segment, round);
    /* Each lane has the factor for one bit of `after`, so their product is x^(8 after). */
    uint32_t advance = segment.after >> lane & 1 ? CRC_TABLES.squares[lane] : ONE;
#pragma unroll 1
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        remainder ^= __shfl_xor_sync(WHOLE_WARP, remainder, distance);
        advance = multiply(advance, __shfl_xor_sync(WHOLE_WARP, advance, distance));
    }
    if (lane == 0) {
        const uint32_t stated = segment.after ? 0 : ~load_be32(in + segment.size);
        atomicXor(&job.crc_errors[segment.idat], multiply(remainder, advance) ^ stated);
    }
}

} // namespace

cudaError_t png_launch_join(const decoder_job &job, cudaStream_t stream)
{
    return launch(join_idats, {blocks_for(job.segment_count, THREADS / WARP), THREADS}, stream,
                  job);
}
