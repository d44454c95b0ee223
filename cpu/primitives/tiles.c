#include "cpu/primitives/primitive.h"

struct tiling {
    const struct cpu_pass *call;
    struct rect window;
    int tile_width, tile_height;
    size_t columns;
    cpu_tile_task *task;
    void *context;
};

static void run_tile(void *context, size_t index, unsigned thread)
{
    const struct tiling *tiling = context;
    const int x = (int)(index % tiling->columns) * tiling->tile_width;
    const int y = (int)(index / tiling->columns) * tiling->tile_height;
    const struct rect tile = {
        .x = tiling->window.x + x,
        .y = tiling->window.y + y,
        .width = MIN(tiling->tile_width, tiling->window.width - x),
        .height = MIN(tiling->tile_height, tiling->window.height - y),
    };
    tiling->task(tiling->call, tile, thread, tiling->context);
}

bool cpu_for_each_tile(const struct cpu_pass *call, struct rect window, int tile_width,
                       int tile_height, cpu_tile_task *task, void *context)
{
    const size_t columns = div_up((size_t)window.width, (size_t)tile_width);
    const size_t rows = div_up((size_t)window.height, (size_t)tile_height);
    struct tiling tiling = {call, window, tile_width, tile_height, columns, task, context};
    return work_parallel(call->work, columns * rows, call->threads, run_tile, &tiling);
}
