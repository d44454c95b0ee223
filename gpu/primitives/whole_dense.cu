/* PRIMITIVE_WHOLE_DENSE: correlation with a full matrix of integers, on tensor cores.
 *
 * Sliding a kernel row along an image row is a product with a banded matrix. For eight neighbouring
 * target pixels m and 32 source pixels p from the first of them, band[m][p] = weight[p - m]. The
 * other matrix has eight columns of 32 source pixels, each starting eight pixels after the last, so
 * one product makes 64 neighbouring sums. A wider kernel takes several bands side by side; a
 * *panel* is one such band for each kernel row.
 *
 * Tensor cores multiply bytes. A weight is written in base 256 with signed digits, and the
 * product's 16 rows hold the bands of two digits. A second *layer* of panels has the next two
 * digits, and is all zeros except under a sharp peak. Values of two bytes are split into two
 * planes.
 *
 * bands_kernel writes the bands as the lanes of a warp will hold them, and planes_kernel copies the
 * source and its border to planes of bytes. product_kernel then reads both through the L1 cache. */
#include "gpu/primitives/mma.cuh"
#include "gpu/primitives/slabs.cuh"
#include "gpu/primitives/tile.cuh"

namespace
{

constexpr int BAND_TARGETS = 8, BAND_SOURCES = 32, LAYERS = 2;
constexpr int BANDS_THREADS = 1024, PLANES_THREADS = 128;
constexpr int SLAB_WIDTH = 4096, SLAB_HEIGHT = 2304;

/* A warp makes TILE_WIDTH x WARP_ROWS sums of one channel, and a block has two warps for each. */
template <int VALUE_BYTES> constexpr int WARP_ROWS = 16 / VALUE_BYTES;
constexpr int MAX_TILE_HEIGHT = 2 * WARP_ROWS<1>;

/* Operands are fetched this many kernel rows ahead. Each table has that many spare rows. */
constexpr int AHEAD = 2;

/* Kernel rows `first` up to `end` of a panel hold all its digits that are not zero. */
struct row_range {
    int first, end;
};

/* The parts of the scratch. */
struct operands {
    int panels;         /* In each layer. */
    row_range *ranges;  /* [layer][panel] */
    uint4 *bands;       /* [layer][panel][kernel row][lane] */
    uint8_t *planes;    /* [row][channel][byte of the value][column] */
    unsigned pitch;     /* Columns of a plane. */
    unsigned row_bytes; /* Of a row of all the planes. */
    int rows;
    size_t bytes;
};

operands operands_for(const struct pass *pass, struct rect slab, void *scratch)
{
    const struct footprint &footprint = pass->footprint;
    operands parts = {};
    parts.panels = (int)div_up(footprint.width + BAND_TARGETS - 1, BAND_SOURCES);
    parts.pitch = (unsigned)round_up(slab.width, TILE_WIDTH) + parts.panels * BAND_SOURCES;
    parts.row_bytes = parts.pitch * pass->source.channels * whole_dense_value_bytes(pass);
    parts.rows = (int)round_up(slab.height, MAX_TILE_HEIGHT) + footprint.height + AHEAD;
    const size_t panels = (size_t)LAYERS * parts.panels;
    const size_t bands_at = round_up(panels * sizeof(row_range), 256);
    const size_t planes_at = bands_at + (panels * footprint.height + AHEAD) * WARP * sizeof(uint4);
    parts.bytes = planes_at + (size_t)parts.rows * parts.row_bytes;
    if (uint8_t *const base = static_cast<uint8_t *>(scratch)) {
        parts.ranges = reinterpret_cast<row_range *>(base);
        parts.bands = reinterpret_cast<uint4 *>(base + bands_at);
        parts.planes = base + planes_at;
    }
    return parts;
}

/* Four digits from -128 to 127. Adding 128 to each makes them the bytes of an ordinary number. */
DEVICE_INLINE uint32_t signed_digits(int32_t weight)
{
    return ((uint32_t)weight + 0x80808080U) ^ 0x80808080U;
}

/* A block writes one panel of one layer. Lane 4m + t holds source pixels 8t to 8t + 7 of target m.
 */
__global__ void __launch_bounds__(BANDS_THREADS)
    bands_kernel(const operands parts, const int32_t *weights, const int width, const int height)
{
    __shared__ row_range range;
    if (threadIdx.x == 0)
        range = {height, 0};
    __syncthreads();
    const int lane = threadIdx.x % WARP, panel = blockIdx.y * parts.panels + blockIdx.x;
    const int start = blockIdx.x * BAND_SOURCES + lane % 4 * 8 - lane / 4;
    for (int j = threadIdx.x / WARP; j < height; j += BANDS_THREADS / WARP) {
        uint32_t words[4] = {};
#pragma unroll
        for (int k = 0; k < 8; k++) {
            const int i = start + k;
            const int32_t weight = i >= 0 && i < width ? weights[j * width + i] : 0;
            const uint32_t digits = signed_digits(weight) >> 16 * blockIdx.y;
            words[k / 4 * 2] |= (digits & 0xff) << k % 4 * 8;
            words[k / 4 * 2 + 1] |= (digits >> 8 & 0xff) << k % 4 * 8;
        }
        parts.bands[(panel * height + j) * WARP + lane] = {words[0], words[1], words[2], words[3]};
        if (__any_sync(WHOLE_WARP, words[0] | words[1] | words[2] | words[3]) && lane == 0) {
            atomicMin(&range.first, j);
            atomicMax(&range.end, j + 1);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0)
        parts.ranges[panel] = range;
}

/* A thread copies a quad (four neighbouring pixels) of each of AT_ONCE rows. */
constexpr int AT_ONCE = 4;

template <typename Sample, int C, int VALUE_BYTES>
__global__ void __launch_bounds__(PLANES_THREADS)
    planes_kernel(const linear_pass pass, const operands parts)
{
    const struct footprint &footprint = pass.footprint;
    const int x = (blockIdx.x * PLANES_THREADS + threadIdx.x) * QUAD, y = blockIdx.y * AT_ONCE;
    if (x >= (int)parts.pitch)
        return;
    int rows[AT_ONCE];
#pragma unroll
    for (int n = 0; n < AT_ONCE; n++)
        rows[n] = bordered(pass.window.y + footprint.top + y + n, pass.source.shape.height,
                           footprint.border);
    quad<Sample, C> quads[AT_ONCE];
    read_quads(
        quads, pass.source,
        columns_at(pass.window.x + footprint.left + x, pass.source.shape.width, footprint.border),
        rows);
#pragma unroll
    for (int n = 0; n < AT_ONCE; n++) {
        if (y + n >= parts.rows)
            return;
        float values[C][QUAD];
        load_quad(values, quads[n], pass.levels);
#pragma unroll
        for (int plane = 0; plane < C * VALUE_BYTES; plane++) {
            const int c = plane / VALUE_BYTES;
            uint32_t whole[QUAD];
#pragma unroll
            for (int k = 0; k < QUAD; k++)
                whole[k] = VALUE_BYTES == sizeof(Sample)
                               ? quads[n].sample(k, c)
                               : whole_dense_value(values[c][k], whole_dense_unit(&pass.levels));
            uint8_t *to =
                parts.planes + (size_t)(y + n) * parts.row_bytes + plane * parts.pitch + x;
            *reinterpret_cast<uint32_t *>(to) =
                pick_bytes(whole, [plane](int k) { return 4 * k + plane % VALUE_BYTES; });
        }
    }
}

/* A lane's share of a warp's sums: two pixels in each row, for each byte of the values. The sum of
 * a pixel is x + 256 z, and that of the other is y + 256 w. */
template <int VALUE_BYTES> struct warp_sums {
    static constexpr int ROWS = WARP_ROWS<VALUE_BYTES>, RING = ROWS + AHEAD;
    static_assert(RING % AHEAD == 0, "both rings of add_panel() come round together");
    int4 sums[ROWS][VALUE_BYTES] = {};

    /* Adds `count` kernel rows. Each one takes a new band and a new source row, and multiplies the
     * band by ROWS source rows. Those pass through a ring of registers, and the loop is unrolled by
     * the ring's length so that every index is a constant. */
    DEVICE_INLINE void add_panel(const uint4 *bands, const uint8_t *source, const operands &parts,
                                 int count)
    {
        uint2 ring[RING][VALUE_BYTES];
        uint4 next_bands[AHEAD];
        const auto fetch_row = [&](int slot) {
#pragma unroll
            for (int b = 0; b < VALUE_BYTES; b++)
                ring[slot][b] = __ldg(reinterpret_cast<const uint2 *>(source + b * parts.pitch));
            source += parts.row_bytes;
        };
#pragma unroll
        for (int n = 0; n < AHEAD; n++)
            next_bands[n] = __ldg(bands + n * WARP);
#pragma unroll
        for (int slot = 0; slot < RING; slot++)
            fetch_row(slot);
#pragma unroll 1
        for (; count > 0; bands += RING * WARP, count -= RING) {
#pragma unroll
            for (int j = 0; j < RING; j++) {
                /* With `break`, the compiler would move each load down to its first use, and so
                 * lose the prefetch. */
                if (j >= count)
                    continue;
#pragma unroll
                for (int n = 0; n < ROWS * VALUE_BYTES; n++) {
                    const int r = n / VALUE_BYTES, b = n % VALUE_BYTES;
                    multiply_add_bytes(sums[r][b], next_bands[j % AHEAD], ring[(j + r) % RING][b]);
                }
                next_bands[j % AHEAD] = __ldg(bands + (j + AHEAD) * WARP);
                fetch_row(j);
            }
        }
    }

    template <typename Change> DEVICE_INLINE void change_each(Change change)
    {
#pragma unroll
        for (int n = 0; n < ROWS * VALUE_BYTES; n++) {
            int4 &both = sums[n / VALUE_BYTES][n % VALUE_BYTES];
            change(both.x, both.z);
            change(both.y, both.w);
        }
    }

    /* Leaves the low sums room for another panel: 32 x WHOLE_DENSE_MAX_HEIGHT products of bytes.
     * The high sums may wrap on the way, since WHOLE_DENSE_MAX_GAIN makes them fit in the end. */
    DEVICE_INLINE void carry()
    {
        change_each([](int &low, int &high) {
            high = (int)((unsigned)high + (unsigned)(low >> 8));
            low &= 0xff;
        });
    }

    /* Multiplies by 256 x 256, to go on to the layer below. */
    DEVICE_INLINE void shift_up()
    {
        change_each([](int &low, int &high) {
            high = (int)(((unsigned)low << 8) + ((unsigned)high << 16));
            low = 0;
        });
    }

    /* `row` is the warp's first in a tile of floats. */
    DEVICE_INLINE void write(float *row, int pitch, float scale) const
    {
        const int lane = threadIdx.x % WARP;
        row += lane % 4 * 2 * BAND_TARGETS + lane / 4;
#pragma unroll
        for (int r = 0; r < ROWS; r++, row += pitch) {
            int64_t first = 0, second = 0;
#pragma unroll
            for (int b = VALUE_BYTES - 1; b >= 0; b--) {
                first = (first + sums[r][b].z) * 256 + sums[r][b].x;
                second = (second + sums[r][b].w) * 256 + sums[r][b].y;
            }
            row[0] = (float)first * scale;
            row[BAND_TARGETS] = (float)second * scale;
        }
    }
};

/* Blocks are TILE_WIDTH threads by C. The bounds leave a thread 128 registers or more. */
template <typename Sample, int C, int VALUE_BYTES>
__global__ void __launch_bounds__(TILE_WIDTH *C, 8 / C)
    product_kernel(const linear_pass pass, const operands parts, const float scale)
{
    constexpr int ROWS = WARP_ROWS<VALUE_BYTES>;
    const int lane = threadIdx.x % WARP, warp_y = threadIdx.x / WARP * ROWS;
    const int x = blockIdx.x * TILE_WIDTH, y = blockIdx.y * 2 * ROWS;
    /* Lane 4n + t holds pixels 8t to 8t + 7 of the column that starts at pixel 8n. */
    const uint8_t *source =
        parts.planes + (size_t)(y + warp_y) * parts.row_bytes +
        (threadIdx.y * VALUE_BYTES * parts.pitch + x + (lane / 4 + lane % 4) * 8);
    warp_sums<VALUE_BYTES> sums;
#pragma unroll 1
    for (int panel = LAYERS * parts.panels - 1; panel >= 0; panel--) {
        const row_range range = parts.ranges[panel];
        if (range.first < range.end) {
            const int column = (panel < parts.panels ? panel : panel - parts.panels) * BAND_SOURCES;
            sums.add_panel(parts.bands + (panel * pass.footprint.height + range.first) * WARP +
                               lane,
                           source + (size_t)range.first * parts.row_bytes + column, parts,
                           range.end - range.first);
            sums.carry();
        }
        if (panel == parts.panels)
            sums.shift_up();
    }
    const tile finished(1, 2 * ROWS);
    sums.write(finished.at(threadIdx.y, 0, warp_y), finished.pitch, scale);
    __syncthreads();
    store_tile<Sample, C>(pass, finished, pass.window.x + x, pass.window.y + y, 0, 2 * ROWS);
}

template <typename Sample, int C, int VALUE_BYTES>
cudaError_t launch_slab(const struct gpu_pass *call, const linear_pass &slab)
{
    constexpr int TILE_HEIGHT = 2 * WARP_ROWS<VALUE_BYTES>;
    const operands parts = operands_for(call->pass, slab.window, call->scratch);
    const dim3 quads(blocks_for(parts.pitch, PLANES_THREADS * QUAD),
                     blocks_for(parts.rows, AT_ONCE));
    RETURN_IF_FAILED(launch(planes_kernel<Sample, C, VALUE_BYTES>, {quads, PLANES_THREADS},
                            call->stream, slab, parts));
    const launch_shape tiles = {dim3(blocks_for(slab.window.width, TILE_WIDTH),
                                     blocks_for(slab.window.height, TILE_HEIGHT)),
                                dim3(TILE_WIDTH, C),
                                tile_floats(1, TILE_HEIGHT, C) * sizeof(float)};
    return launch(product_kernel<Sample, C, VALUE_BYTES>, tiles, call->stream, slab, parts,
                  call->pass->whole_dense.scale);
}

size_t whole_dense_scratch_bytes(const struct pass *pass)
{
    return operands_for(pass, largest_slab(pass, SLAB_WIDTH, SLAB_HEIGHT), nullptr).bytes;
}

cudaError_t launch_whole_dense(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    const operands parts = operands_for(call->pass, window, call->scratch);
    const auto *weights =
        static_cast<const int32_t *>(gpu_table(call, call->pass->whole_dense.weights));
    RETURN_IF_FAILED(launch(bands_kernel, {dim3(parts.panels, LAYERS), BANDS_THREADS}, call->stream,
                            parts, weights, pass.footprint.width, pass.footprint.height));
    return for_each_slab(pass, SLAB_WIDTH, SLAB_HEIGHT, [&](const linear_pass &slab) {
        return with_channels(pass.source.shape, [&](auto c) {
            if (pass.source.shape.depth == 16)
                return launch_slab<uint16_t, c(), 2>(call, slab);
            return whole_dense_value_bytes(call->pass) == 1
                       ? launch_slab<uint8_t, c(), 1>(call, slab)
                       : launch_slab<uint8_t, c(), 2>(call, slab);
        });
    });
}

} // namespace

const struct gpu_primitive gpu_whole_dense = {whole_dense_scratch_bytes, launch_whole_dense, false,
                                              nullptr};
