/* PRIMITIVE_BOX: the mean over a rectangle, at a cost that hardly depends on its size.
 *
 * A box's sum is its left neighbour's, plus the column that enters, less the column that leaves. In
 * box_kernel each thread keeps that difference for a quad (four neighbouring pixels) as it walks
 * down a band of rows, and a prefix sum across the thread block turns the differences into sums.
 * Each block starts one box width early, to build up its first sum; that halo is the *lead*.
 *
 * For a tall box, summing the columns at the top of each band would dominate. Two earlier kernels
 * then make a table of prefix sums down the columns, with one row for each band, so that most of a
 * column is the difference of two entries.
 *
 * Sums are unsigned and may wrap on the way; only a whole box's has to fit. */
#include "gpu/primitives/linear.cuh"
#include "gpu/runtime/warp.cuh"

namespace
{

constexpr int BAND_ROWS = 16;
constexpr int TABLE_THREADS = 128;

/* 64-bit sums take twice the registers, so a block has fewer threads. Both limits exceed the 500
 * threads that the lead of the widest box (2001 pixels) takes, so some are always left to store
 * pixels. */
template <typename Sum> constexpr int MAX_THREADS = sizeof(Sum) == 4 ? 1024 : 768;

template <typename Sum> struct box_grid {
    int lead;  /* Pixels that a block sums before its first whole box; whole quads. */
    int bands; /* Whole bands of a box's height that come from the table; 0 if there is none. */
    /* Row b totals the first b bands of the rows that the window reads. Column i is the one that
     * enters the box of the window's pixel i - lead. */
    planes_of<Sum> table;
    int table_width, table_height;
};

/* Adds load_whole() of four pixels, times `sign`. */
template <typename Sample, int C, typename Sum>
DEVICE_INLINE void add_quad(Sum (&sums)[C][QUAD], const quad<Sample, C> &pixels, int sign,
                            const struct levels &levels)
{
#pragma unroll
    for (int i = 0; i < C * QUAD; i++) {
        const int c = i / QUAD, k = i % QUAD;
        const Sum value = whole_value<Sum>(pixels, k, c, levels);
        sums[c][k] += sign > 0 ? value : -value;
    }
}

/* The source row, after the border rule, of row `row` of those that the window reads. */
DEVICE_INLINE int source_row(const linear_pass &pass, int row)
{
    return bordered(pass.window.y + pass.footprint.top + row, pass.source.shape.height,
                    pass.footprint.border);
}

/* The source columns for the table's columns `i` to `i` + 3. Negative table columns read zero. */
DEVICE_INLINE quad_columns source_columns(const linear_pass &pass, int lead, int i)
{
    const struct footprint &box = pass.footprint;
    quad_columns columns = columns_at(pass.window.x - lead + i + box.left + box.width - 1,
                                      pass.source.shape.width, box.border);
    columns.zero_first(-i);
    return columns;
}

/* Adds `count` rows from `first`, times `sign`. */
template <typename Sample, int C, typename Sum>
DEVICE_INLINE void add_rows(Sum (&sums)[C][QUAD], const linear_pass &pass,
                            const quad_columns &columns, int first, int count, int sign)
{
    constexpr int AT_ONCE = sizeof(Sum) == 4 ? 4 : 2;
#pragma unroll 1
    for (int row = 0; row < count; row += AT_ONCE) {
        int rows[AT_ONCE];
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++)
            rows[n] = row + n < count ? source_row(pass, first + row + n) : -1;
        quad<Sample, C> quads[AT_ONCE];
        read_quads(quads, pass.source, columns, rows);
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++)
            add_quad(sums, quads[n], sign, pass.levels);
    }
}

/* Puts each band's own total in the table's next row. */
template <typename Sample, int C, typename Sum>
__global__ void __launch_bounds__(TABLE_THREADS)
    band_totals_kernel(const linear_pass pass, const box_grid<Sum> grid)
{
    const int i = (blockIdx.x * TABLE_THREADS + threadIdx.x) * QUAD, band = blockIdx.y;
    if (i >= grid.table_width)
        return;
    struct alignas(16) four_sums {
        Sum sums[QUAD];
    };
    Sum sums[C][QUAD] = {};
    add_rows<Sample>(sums, pass, source_columns(pass, grid.lead, i), band * BAND_ROWS, BAND_ROWS,
                     1);
#pragma unroll
    for (int c = 0; c < C; c++)
        *reinterpret_cast<four_sums *>(grid.table.at(c, i, band + 1)) = {
            {sums[c][0], sums[c][1], sums[c][2], sums[c][3]}};
}

/* Turns the bands' totals into prefix sums down the table. A thread takes one column of one
 * channel. */
template <typename Sum>
__global__ void __launch_bounds__(TABLE_THREADS) running_totals_kernel(const box_grid<Sum> grid)
{
    constexpr int AT_ONCE = 32;
    const int i = blockIdx.x * TABLE_THREADS + threadIdx.x;
    if (i >= (int)grid.table.row_pitch)
        return;
    Sum total = 0;
    *grid.table.at(0, i, 0) = 0;
    for (int row = 1; row < grid.table_height; row += AT_ONCE) {
        Sum totals[AT_ONCE];
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++)
            totals[n] = row + n < grid.table_height ? *grid.table.at(0, i, row + n) : 0;
#pragma unroll
        for (int n = 0; n < AT_ONCE; n++) {
            total += totals[n];
            if (row + n < grid.table_height)
                *grid.table.at(0, i, row + n) = total;
        }
    }
}

/* An exclusive prefix sum across the block: for each channel, the sum of the differences of all
 * earlier threads. Successive calls must alternate `turn` between 0 and 1, so that they use
 * different shared memory and need only one barrier each. */
template <int C, typename Sum>
DEVICE_INLINE void sum_before(Sum (&before)[C], const Sum (&differences)[C][QUAD], int turn)
{
    Sum *const warp_totals = reinterpret_cast<Sum *>(shared_memory) + turn * C * WARP;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
#pragma unroll
    for (int c = 0; c < C; c++) {
        const Sum own =
            differences[c][0] + differences[c][1] + differences[c][2] + differences[c][3];
        const Sum prefix = warp_running_sum(own);
        if (lane == WARP - 1)
            warp_totals[c * WARP + warp] = prefix;
        before[c] = prefix - own;
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < C; c++)
        before[c] += warp_sum<Sum>(lane < warp ? warp_totals[c * WARP + lane] : 0);
}

/* Adds, times `sign`, the part of columns i + k that the table holds (the box's whole bands), for
 * each k from `first_k`. */
template <int C, typename Sum>
DEVICE_INLINE void add_bands(Sum (&sums)[C][QUAD], const box_grid<Sum> &grid, int i, int first_k,
                             int sign)
{
#pragma unroll
    for (int k = 0; k < QUAD; k++) {
        if (k < first_k || i + k >= grid.table_width)
            continue;
#pragma unroll
        for (int c = 0; c < C; c++) {
            const Sum bands = *grid.table.at(c, i + k, blockIdx.y + grid.bands) -
                              *grid.table.at(c, i + k, blockIdx.y);
            sums[c][k] += sign > 0 ? bands : -bands;
        }
    }
}

template <typename Sample, int C, typename Sum>
__global__ void __launch_bounds__(MAX_THREADS<Sum>)
    box_kernel(const linear_pass pass, const box_grid<Sum> grid, const float colour_scale,
               const float alpha_scale)
{
    const struct footprint &box = pass.footprint;
    const int start = blockIdx.x * (blockDim.x * QUAD - grid.lead), own = threadIdx.x * QUAD;
    const int x = pass.window.x + start + own - grid.lead, first_row = blockIdx.y * BAND_ROWS;
    const bool stores = own >= grid.lead && x < pass.window.x + pass.window.width;
    /* Columns left of this block's first read as zero, so that only columns which the block has
     * added are ever subtracted. */
    const quad_columns entering = source_columns(pass, grid.lead - start, own);
    const quad_columns leaving = source_columns(pass, grid.lead - start, own - box.width);

    Sum differences[C][QUAD] = {};
    if (grid.bands) {
        add_bands(differences, grid, start + own, 0, 1);
        add_bands(differences, grid, start + own - box.width, box.width - own, -1);
    }
    const int known = grid.bands * BAND_ROWS;
    add_rows<Sample>(differences, pass, entering, first_row + known, box.height - 1 - known, 1);
    add_rows<Sample>(differences, pass, leaving, first_row + known, box.height - 1 - known, -1);

    /* Moving down a row changes a difference by four corner pixels. They are fetched one row ahead,
     * to hide the latency. */
    const int bottom = source_row(pass, first_row + box.height - 1);
    fetched_quad<Sample, C> bottom_right(pass.source, entering, bottom), top_right;
    fetched_quad<Sample, C> bottom_left(pass.source, leaving, bottom), top_left;
#pragma unroll 1
    for (int row = first_row; row < min(first_row + BAND_ROWS, pass.window.height); row++) {
        add_quad(differences, bottom_right.pixels(entering), 1, pass.levels);
        add_quad(differences, top_right.pixels(entering), -1, pass.levels);
        add_quad(differences, bottom_left.pixels(leaving), -1, pass.levels);
        add_quad(differences, top_left.pixels(leaving), 1, pass.levels);
        const int next_bottom = source_row(pass, row + box.height), top = source_row(pass, row);
        bottom_right = {pass.source, entering, next_bottom};
        top_right = {pass.source, entering, top};
        bottom_left = {pass.source, leaving, next_bottom};
        top_left = {pass.source, leaving, top};

        Sum sums[C];
        sum_before(sums, differences, row % 2);
        if (!stores)
            continue;
        float means[C][QUAD];
#pragma unroll
        for (int i = 0; i < C * QUAD; i++) {
            const int c = i / QUAD;
            sums[c] += differences[c][i % QUAD];
            /* whole_mean(), without widening a narrow sum. */
            means[c][i % QUAD] =
                (float)sums[c] * (C % 2 == 0 && c == C - 1 ? alpha_scale : colour_scale);
        }
        store_quad<Sample>(pass, x, pass.window.y + row, means);
    }
}

template <typename Sum>
box_grid<Sum> grid_for(const struct pass *pass, struct rect window, void *scratch)
{
    /* Under this height, adding up the rows is quicker than making the table. */
    constexpr int MIN_TABLE_ROWS = 2 * BAND_ROWS;
    const struct footprint &box = pass->footprint;
    box_grid<Sum> grid = {};
    grid.lead = (int)round_up(box.width - 1, QUAD);
    if (box.height > MIN_TABLE_ROWS) {
        grid.bands = (box.height - 1) / BAND_ROWS;
        grid.table_width = grid.lead + (int)round_up(window.width, QUAD);
        grid.table_height = (int)div_up(window.height, BAND_ROWS) + grid.bands;
        grid.table = scratch_planes<Sum>(scratch, grid.table_width, pass->source.channels);
    }
    return grid;
}

/* Blocks of equal width, wide enough that the lead is a small share of each. */
template <typename Sum> launch_shape box_shape(const linear_pass &pass, int lead)
{
    const int quads = (int)div_up(pass.window.width, QUAD), lead_quads = lead / QUAD;
    const int most = CLAMP((int)round_up(8 * lead_quads, WARP), 256, MAX_THREADS<Sum>);
    const unsigned across = blocks_for(quads, most - lead_quads);
    return {dim3(across, blocks_for(pass.window.height, BAND_ROWS)),
            dim3((unsigned)round_up(div_up(quads, across) + lead_quads, WARP)),
            2 * pass.source.shape.channels * WARP * sizeof(Sum)};
}

template <typename Sample, int C, typename Sum>
cudaError_t launch_sums(const struct gpu_pass *call, const linear_pass &pass)
{
    const box_grid<Sum> grid = grid_for<Sum>(call->pass, pass.window, call->scratch);
    if (grid.bands) {
        const dim3 bands(blocks_for(grid.table_width, TABLE_THREADS * QUAD), grid.table_height - 1);
        const dim3 columns(blocks_for(grid.table.row_pitch, TABLE_THREADS));
        RETURN_IF_FAILED(launch(band_totals_kernel<Sample, C, Sum>, {bands, TABLE_THREADS},
                                call->stream, pass, grid));
        RETURN_IF_FAILED(
            launch(running_totals_kernel<Sum>, {columns, TABLE_THREADS}, call->stream, grid));
    }
    const int count = pass.footprint.width * pass.footprint.height;
    return launch(box_kernel<Sample, C, Sum>, box_shape<Sum>(pass, grid.lead), call->stream, pass,
                  grid, whole_mean_scale(count, whole_unit(&pass.levels, 8 * sizeof(Sample))),
                  whole_mean_scale(count, 1));
}

/* Calls `use` with a uint32_t if every box's sum fits in one, or else a uint64_t. */
template <typename Use> auto with_sum_type(const struct pass *pass, Use use)
{
    const int top = shape_top(pass->source);
    const bool narrow =
        !pass->levels.to_linear && load_whole(&pass->levels, top, top, pass->source.depth) *
                                           pass->footprint.width * pass->footprint.height <=
                                       UINT32_MAX;
    return narrow ? use(uint32_t{}) : use(uint64_t{});
}

size_t box_scratch_bytes(const struct pass *pass)
{
    return with_sum_type(pass, [&](auto sum) {
        const auto grid = grid_for<decltype(sum)>(pass, shape_rect(pass->target), nullptr);
        return scratch_planes_bytes<decltype(sum)>(grid.table_width, grid.table_height,
                                                   pass->source.channels);
    });
}

cudaError_t launch_box(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    return with_sum_type(call->pass, [&](auto sum) {
        return with_layout(pass.source.shape, [&](auto sample, auto c) {
            return launch_sums<decltype(sample), c(), decltype(sum)>(call, pass);
        });
    });
}

} // namespace

const struct gpu_primitive gpu_box = {box_scratch_bytes, launch_box, true, nullptr};
