/* Lists the candidates in the face network's output, with a thread for each cell. */
#include "gpu/find/shares.cuh"

namespace
{

constexpr int THREADS = 256;

struct cell_tasks {
    tensor_view cells[BATCH_MAX_PATCHES];
    patch patches[BATCH_MAX_PATCHES];
    block_shares shares;
};

__global__ void __launch_bounds__(THREADS)
    candidates_kernel(candidates *list, const __grid_constant__ cell_tasks tasks, shape picture,
                      float confidence)
{
    int block = blockIdx.x;
    const int index = tasks.shares.find(block);
    const tensor_view cells = tasks.cells[index];
    const int cell = block * THREADS + threadIdx.x, x = cell % cells.width, y = cell / cells.width;
    face found;
    if (y >= cells.height ||
        !cell_candidate(&found, cells, x, y, &tasks.patches[index], picture, confidence))
        return;
    const uint32_t slot = atomicAdd(&list->count, 1U);
    if (slot < MAX_CANDIDATES)
        list->faces[slot] = found;
}

} // namespace

cudaError_t launch_candidates(candidates *candidates, const search *search,
                              const patch_batch *batch, const patch *patches, cudaStream_t stream)
{
    cell_tasks tasks = {};
    for (int i = 0; i < batch->count; i++) {
        tasks.cells[i] = view_of(search->network->output, batch->workspace, batch->places[i]);
        tasks.patches[i] = patches[i];
        tasks.shares.add(blocks_for((size_t)tasks.cells[i].width * tasks.cells[i].height, THREADS));
    }
    return launch(candidates_kernel, {tasks.shares.total(), THREADS}, stream, candidates, tasks,
                  search->shape, search->confidence);
}
