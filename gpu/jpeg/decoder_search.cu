/* Finds every entry that a span could have, and the path from each.
 *
 * In data that repeats itself, such as that of stripes or a gradient, a wrong guess can stay wrong
 * for ever, and only the start of the file tells which of several readings is the right one. But
 * there are few of them. So a thread block takes every entry that is possible one piece before its
 * span, and walks them all up to it. Most merge or prove invalid on the way. It then records where
 * each survivor leads, and decoder_index.cu joins the paths up.
 *
 * Pure noise can leave more than MAX_PATHS. The span then gives up and records only one, so the
 * final check fails and the host decodes the file. */
#include "gpu/jpeg/decoder_job.cuh"
#include "gpu/runtime/warp.cuh"

namespace
{

constexpr uint32_t THREADS = 128;
constexpr uint32_t MAX_THREAD_BLOCKS = 1024; /* Most launches find nothing to do. */
constexpr uint32_t MAX_CANDIDATES = 2048, MAX_CODE_BITS = 31;

/* A set of entries at some bit. Adding goes to `marks`, which gather() turns into the list. */
struct candidates {
    uint32_t marks[JPEG_ENTRIES / 32];
    uint16_t list[MAX_CANDIDATES];
    uint32_t count;

    __device__ void add(uint32_t entry)
    {
        atomicOr(&marks[entry / 32], 1U << entry % 32);
    }
    __device__ void add_every_place(uint32_t bits, uint32_t places)
    {
        const uint32_t first = jpeg_entry(bits, 0);
        atomicOr(&marks[first / 32], ((1U << places) - 1) << first % 32);
    }
    /* Moves the marked entries to the list, in order. Every thread of the block must call. */
    __device__ void gather()
    {
        __syncthreads();
        if (threadIdx.x < WARP) {
            uint32_t total = 0;
            for (uint32_t word = threadIdx.x; word < COUNT_OF(marks); word += WARP) {
                uint32_t bits = marks[word];
                if (!__any_sync(WHOLE_WARP, bits != 0))
                    continue;
                marks[word] = 0;
                const uint32_t through = total + warp_running_sum(__popc(bits));
                for (uint32_t at = through - __popc(bits); bits && at < MAX_CANDIDATES; at++) {
                    list[at] = (uint16_t)(word * 32 + __ffs(bits) - 1);
                    bits &= bits - 1;
                }
                total = __shfl_sync(WHOLE_WARP, through, WARP - 1);
            }
            if (threadIdx.x == 0)
                count = min(total, MAX_CANDIDATES);
        }
        __syncthreads();
    }
};

/* Adds every entry that is possible at `start`. A code must start within MAX_CODE_BITS, so a thread
 * tries each such bit with each AC table. Its index in the block is unknown, so a new block could
 * start there, or after any later code up to an end-of-block. */
__device__ void add_all_possible(candidates &set, const jpeg_job &job, const code_tables &tables,
                                 uint32_t start)
{
    if (threadIdx.x >= 2 * MAX_CODE_BITS)
        return;
    const jpeg_codes &codes = tables[threadIdx.x % 2][JPEG_AC];
    bit_reader reader(job.words, start + threadIdx.x / 2);
    set.add_every_place(reader.bit - start, job.frame.mcu_blocks);
    for (uint32_t k = 1; k < 64;) {
        const uint32_t code = jpeg_look_up(&codes, reader.peek());
        reader.skip(jpeg_code_length(code));
        k += jpeg_code_advance(code);
        set.add_every_place(reader.bit - start, job.frame.mcu_blocks);
    }
}

/* Lists the entries that are possible for piece `index`. The piece before it is walked in steps
 * that double in length, and candidates that have merged are dropped after each. */
__device__ void find_candidates(candidates &set, const jpeg_job &job, const code_tables &tables,
                                uint32_t index)
{
    const jpeg_piece piece = job.pieces[index];
    if (piece.leader != index) {
        const uint32_t origin = piece.start * 8 - PIECE_BITS;
        add_all_possible(set, job, tables, origin);
        for (uint32_t from = 0, to = PIECE_BITS / 8; from < PIECE_BITS; from = to, to *= 2) {
            set.gather();
            for (uint32_t i = threadIdx.x; i < set.count; i += THREADS) {
                const walk_result result =
                    walk(job, tables, origin + from, origin + to, set.list[i]);
                if (result.valid)
                    set.add(result.exit);
            }
        }
    }
    if (threadIdx.x == 0)
        set.add(0); /* A leader's entry. It also keeps the list from being empty. */
    set.gather();
}

__device__ void record_paths(const candidates &set, const jpeg_job &job, const code_tables &tables,
                             uint32_t span_index)
{
    jpeg_span &span = job.spans[span_index];
    const uint32_t first = span_index * SPAN_PIECES;
    const uint32_t count = set.count <= MAX_PATHS ? set.count : 1;
    if (threadIdx.x == 0)
        span.path_count = count;
    for (uint32_t path = threadIdx.x; path < count; path += THREADS) {
        uint32_t entry = span.entries[0][path] = set.list[path];
        for (uint32_t i = 0; i < SPAN_PIECES && first + i < job.piece_count; i++) {
            const jpeg_piece piece = job.pieces[first + i], next = job.pieces[first + i + 1];
            entry = next.interval == piece.interval
                        ? walk(job, tables, piece.start * 8, next.start * 8, entry).exit
                        : 0;
            span.entries[i + 1][path] = (uint16_t)entry;
        }
    }
}

/* How many groups at the start agree with themselves and with the one before. */
__device__ uint32_t count_guessed_groups(const jpeg_job &job)
{
    __shared__ uint32_t count;
    if (threadIdx.x == 0)
        count = job.group_count;
    __syncthreads();
    for (uint32_t group = threadIdx.x; group < job.group_count; group += THREADS) {
        const uint32_t first = group * GROUP_PIECES;
        if (!job.groups[group].agrees ||
            (job.pieces[first].leader != first &&
             job.guesses[first] != job.groups[group - 1].guessed_exit)) {
            atomicMin(&count, group);
            break;
        }
    }
    __syncthreads();
    return count;
}

__global__ void __launch_bounds__(THREADS) search_kernel(jpeg_job job)
{
    __shared__ __align__(16) code_tables tables;
    __shared__ candidates set;
    const uint32_t guessed_groups = count_guessed_groups(job);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        job.progress->guessed_groups = guessed_groups;
    uint32_t span = guessed_groups * GROUP_SPANS + blockIdx.x;
    if (span >= job.span_count)
        return;

    copy_table(tables, job.tables->codes);
    for (uint32_t word = threadIdx.x; word < COUNT_OF(set.marks); word += THREADS)
        set.marks[word] = 0;
    __syncthreads();
    for (; span < job.span_count; span += gridDim.x) {
        find_candidates(set, job, tables, span * SPAN_PIECES);
        record_paths(set, job, tables, span);
    }
}

} // namespace

cudaError_t jpeg_launch_search(const jpeg_job &job, cudaStream_t stream)
{
    return launch(search_kernel, {MIN(job.span_count, MAX_THREAD_BLOCKS), THREADS}, stream, job);
}
