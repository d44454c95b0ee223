/* The last part of the PNG encoder: turns the packed bits of encoder_pack.cu into IDAT chunks. One
 * thread block takes each strip of the image. It fills in the seams (the words that two
 * neighbouring tiles share), and writes the chunk's length, type and CRC. One more block writes a
 * final chunk, which ends the zlib stream with the Adler-32 checksum.
 *
 * A CRC is linear, so each thread computes that of its own words, and the results are XORed. */
#include "gpu/png/crc.cuh"
#include "gpu/png/encoder_job.cuh"

namespace
{

constexpr int THREADS = 1024;
constexpr uint32_t X_TO_THE_32 = POLYNOMIAL;

struct crc_tables {
    /* x^(32 n), where n counts a thread's last word and the words after it. Multiplying by it
     * advances the thread's remainder to the end of the data. */
    uint32_t to_end[THREADS];
    /* Multiplies a remainder by x^(32 THREADS), which advances it to the thread's next word: one
     * table for each of its four bytes. */
    uint32_t round[4 * 256];
};

constexpr crc_tables make_crc_tables()
{
    crc_tables tables = {};
    uint32_t power = ONE;
    for (int thread = THREADS - 1; thread >= 0; thread--)
        tables.to_end[thread] = power = multiply(power, X_TO_THE_32);
    for (uint32_t i = 0; i < COUNT_OF(tables.round); i++)
        tables.round[i] = multiply(i % 256 << i / 256 * 8, power);
    return tables;
}

__device__ const crc_tables CRC_TABLES = make_crc_tables();

/* Threads take the words in turn, so that loads coalesce, with the last thread on the last word.
 * The remainder of all the words is the XOR of every thread's result. */
__device__ uint32_t remainder_share(const uint32_t *words, int count, const uint32_t *round)
{
    uint32_t remainder = 0;
#pragma unroll 8
    for (int i = (count + (int)threadIdx.x) % THREADS; i < count; i += THREADS)
        remainder = words[i] ^ round[remainder & 255] ^ round[256 + (remainder >> 8 & 255)] ^
                    round[512 + (remainder >> 16 & 255)] ^ round[768 + (remainder >> 24)];
    return multiply(remainder, CRC_TABLES.to_end[threadIdx.x]);
}

/* Writes a chunk's length, type and CRC around its data. Every thread of the block must call; it
 * synchronises before it reads the data. */
__device__ void seal(uint8_t *chunks, size_t offset, uint32_t data_bytes)
{
    constexpr uint32_t IDAT = 'I' << 24 | 'D' << 16 | 'A' << 8 | 'T';
    __shared__ uint32_t round[COUNT_OF(CRC_TABLES.round)], total;
    for (uint32_t i = threadIdx.x; i < COUNT_OF(round); i += THREADS)
        round[i] = CRC_TABLES.round[i];

    /* With this prefix the CRC can start on a whole word: zeros in front change no remainder, and
     * its initial value of all ones is the same as inverting the type. */
    uint8_t *chunk = chunks + offset;
    if (threadIdx.x == 0) {
        total = 0;
        store_be32(chunk, 0);
        store_be32(chunk + 4, ~IDAT);
    }
    __syncthreads();

    const size_t end = offset + PNG_CHUNK_PREFIX_BYTES + data_bytes, first_word = offset / 4 + 1;
    uint32_t share = remainder_share(reinterpret_cast<const uint32_t *>(chunks) + first_word,
                                     (int)(end / 4 - first_word), round);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        share ^= __shfl_xor_sync(WHOLE_WARP, share, distance);
    if (threadIdx.x % WARP == 0)
        atomicXor(&total, share);
    __syncthreads();

    if (threadIdx.x == 0) {
        uint32_t remainder = total;
        for (size_t i = end / 4 * 4; i < end; i++) {
            remainder ^= chunks[i];
            for (int bit = 0; bit < 8; bit++)
                remainder = times_x(remainder);
        }
        store_be32(chunk, data_bytes);
        store_be32(chunk + 4, IDAT);
        store_be32(chunks + end, ~remainder);
    }
}

/* ORs each tile's last bits into the word where the next tile starts. That cannot race with writing
 * zlib's header, since the deflate block's header lies between them. */
__device__ void finish_strip_data(const png_job &job, uint32_t strip, size_t data_offset)
{
    if (threadIdx.x + 1 < tiles_in_strip(job, strip)) {
        const png_tile *tile = job.tiles + strip * job.strip_tiles + threadIdx.x;
        const size_t word = (8 * data_offset + tile[1].first_bit) / 32;
        atomicOr(reinterpret_cast<uint32_t *>(job.chunks) + word, tile->seam);
    }
    if (strip == 0 && threadIdx.x == 0)
        png_put_zlib_header(job.chunks + data_offset);
}

/* One warp adds up the strips' terms, and those of Adler-32's initial value, 1. */
__device__ void write_closing_data(const png_job &job, size_t data_offset)
{
    if (threadIdx.x >= WARP)
        return;
    const struct shape shape = job.image.shape;
    adler_terms sums = {};
    if (threadIdx.x == 0)
        sums = {1, (uint32_t)(png_filtered_row_bytes(shape) * shape.height % ADLER_MODULUS)};
#pragma unroll 4
    for (uint32_t strip = threadIdx.x; strip < job.strip_count; strip += WARP) {
        sums.plain += job.codes[strip].adler.plain;
        sums.weighted += job.codes[strip].adler.weighted;
    }
    const uint32_t plain = warp_sum(sums.plain % ADLER_MODULUS) % ADLER_MODULUS;
    const uint32_t weighted = warp_sum(sums.weighted % ADLER_MODULUS) % ADLER_MODULUS;
    if (threadIdx.x == 0)
        png_put_closing_data(job.chunks + data_offset, weighted << 16 | plain);
}

__global__ void __launch_bounds__(THREADS) seal_chunks(const __grid_constant__ png_job job)
{
    __builtin_assume(threadIdx.x < THREADS);
    __shared__ unsigned long long offset;
    if (threadIdx.x == 0)
        offset = 0;
    __syncthreads();
    add_chunk_offset(&offset, job, blockIdx.x);
    __syncthreads();

    const bool closes = blockIdx.x == job.strip_count;
    if (closes)
        write_closing_data(job, offset + PNG_CHUNK_PREFIX_BYTES);
    else
        finish_strip_data(job, blockIdx.x, offset + PNG_CHUNK_PREFIX_BYTES);
    seal(job.chunks, offset,
         closes ? (uint32_t)PNG_CLOSING_DATA_BYTES : job.data_bytes[blockIdx.x]);
    if (closes && threadIdx.x == 0)
        *job.size = offset + PNG_CLOSING_CHUNK_BYTES;
}

} // namespace

cudaError_t png_launch_seal(const png_job &job, cudaStream_t stream)
{
    return launch(seal_chunks, {job.strip_count + 1, THREADS}, stream, job);
}
