/* Finds each piece's entry by guessing.
 *
 * Huffman codes self-synchronise: a walk that starts at a wrong place usually reaches a right one
 * before long. So each thread walks its piece from a guess, and again from where the previous piece
 * ended, until nothing changes. After n rounds, a piece has the entry that a walk from n pieces
 * before it would give. A thread block therefore also walks the ROUNDS pieces before its group, and
 * needs nothing from any other block. */
#include "gpu/jpeg/decoder_job.cuh"

namespace
{

constexpr uint32_t ROUNDS = 32, THREADS = ROUNDS + GROUP_PIECES;
/* Data of very short codes is slow to walk and seldom synchronises, so it gets fewer rounds: they
 * end once they have had about this many codes in all. */
constexpr uint32_t MAX_CODES = 6000;

__global__ void __launch_bounds__(THREADS) guess_kernel(jpeg_job job)
{
    __shared__ __align__(16) code_tables tables;
    __shared__ uint32_t exits[THREADS];
    copy_table(tables, job.tables->codes);

    /* Before the first piece this wraps to a huge number, so `exists` is false. */
    const uint32_t index = blockIdx.x * GROUP_PIECES + threadIdx.x - ROUNDS;
    const bool exists = index < job.piece_count;
    const jpeg_piece piece = job.pieces[exists ? index : 0];
    const uint32_t end = exists ? job.pieces[index + 1].start * 8 : 0;
    const bool follows = exists && threadIdx.x > 0 && piece.leader != index;
    const bool guesses = piece.entry == JPEG_UNKNOWN_ENTRY;

    uint32_t entry = guesses ? 0 : piece.entry;
    walk_result result = {};
    bool stale = exists, agrees = true;
    for (uint32_t round = 1; __syncthreads_or(stale); round++) {
        if (stale)
            result = walk(job, tables, piece.start * 8, end, entry);
        exits[threadIdx.x] = result.exit;
        __syncthreads();
        agrees = !follows || exits[threadIdx.x - 1] == entry;
        stale = !agrees && guesses && round <= ROUNDS && round * result.codes < MAX_CODES;
        if (stale)
            entry = exits[threadIdx.x - 1];
    }

    const bool is_own = exists && threadIdx.x >= ROUNDS;
    if (is_own)
        job.guesses[index] = (uint16_t)entry;
    const bool all_agree = __syncthreads_and(agrees || !is_own);
    if (threadIdx.x == THREADS - 1) {
        job.groups[blockIdx.x] = {
            all_agree, result.exit, JPEG_UNKNOWN_ENTRY, JPEG_UNKNOWN_ENTRY, {}};
        if (blockIdx.x == 0)
            job.progress->indexed_groups = 0;
    }
}

} // namespace

cudaError_t jpeg_launch_guess(const jpeg_job &job, cudaStream_t stream)
{
    return launch(guess_kernel, {job.group_count, THREADS}, stream, job);
}
