#include "codec/jpeg/pixels.h"

#include <string.h>

#include "codec/jpeg/entropy.h"
#include "codec/jpeg/pixel_routines.h"

enum {
    COMPONENTS = 3,
    MOST_MCU_BLOCKS = 6,
    /* So many MCUs are read at a time, so that their blocks stay in the first-level cache. */
    RUN_MCUS = 16,
};

/* A component's samples for the last two rows of MCUs, since upsampling looks across the seam. */
struct ring {
    uint8_t *samples;
    size_t pitch, rows;
};

struct painter {
    struct jpeg_decompress_struct *jpeg;
    const struct jpeg_pixel_routines *routines;
    struct ring rings[COMPONENTS];
    int16_t *sums[2];
};

/* For each component, the one or two rows of blocks of a run of MCUs. */
struct run {
    JBLOCKROW rows[COMPONENTS][2];
    size_t mcus;
};

static const struct jpeg_pixel_routines *routines_for(enum simd_level simd)
{
    static const struct jpeg_pixel_routines *const levels[SIMD_AVX512 + 1] = {
        [SIMD_NONE] = NULL,
#ifdef __x86_64__
        [SIMD_AVX2] = &jpeg_pixel_routines_avx2,
        [SIMD_AVX512] = &jpeg_pixel_routines_avx512,
#endif
    };
    return levels[simd];
}

bool jpeg_can_make_pixels(const struct jpeg_decompress_struct *jpeg, enum simd_level simd)
{
    enum { LEAST_WIDTH = 5 }; /* libjpeg upsamples a narrower picture in another way. */
    if (!routines_for(simd) || jpeg->jpeg_color_space != JCS_YCbCr ||
        jpeg->scale_num != jpeg->scale_denom || jpeg->image_width < LEAST_WIDTH)
        return false;
    const jpeg_component_info *luma = jpeg->comp_info;
    for (const jpeg_component_info *chroma = luma + 1; chroma < luma + COMPONENTS; chroma++)
        if (chroma->h_samp_factor != 1 || chroma->v_samp_factor != 1)
            return false;
    return luma->h_samp_factor <= 2 && luma->v_samp_factor <= luma->h_samp_factor;
}

static void *allocate_lines(struct jpeg_decompress_struct *jpeg, size_t bytes)
{
    enum { LINE = 64 };
    uint8_t *block = jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, bytes + LINE);
    return block + -(uintptr_t)block % LINE;
}

static struct painter make_painter(struct jpeg_decompress_struct *jpeg, enum simd_level simd)
{
    struct painter painter = {.jpeg = jpeg, .routines = routines_for(simd)};
    for (int c = 0; c < COMPONENTS; c++) {
        const jpeg_component_info *component = &jpeg->comp_info[c];
        struct ring *ring = &painter.rings[c];
        /* An odd number of cache lines spreads a block's rows over the cache's sets. */
        ring->pitch = round_up(component->downsampled_width + JPEG_ROW_SLACK, 64) | 64;
        ring->rows = (size_t)component->v_samp_factor * 2 * DCTSIZE;
        ring->samples = allocate_lines(jpeg, ring->pitch * ring->rows);
        if (c > 0) {
            uint8_t *sums = allocate_lines(jpeg, JPEG_ROW_SLACK + ring->pitch * sizeof(int16_t));
            painter.sums[c - 1] = (int16_t *)(sums + JPEG_ROW_SLACK);
        }
    }
    return painter;
}

static uint8_t *ring_row(const struct ring *ring, size_t y)
{
    return ring->samples + (y & (ring->rows - 1)) * ring->pitch;
}

static void find_run(struct run *run, struct jpeg_decompress_struct *jpeg,
                     jpeg_block_source *source, size_t mcu_x, size_t mcu_y)
{
    for (int c = 0; c < COMPONENTS; c++) {
        const size_t across = jpeg->comp_info[c].h_samp_factor;
        const size_t down = jpeg->comp_info[c].v_samp_factor;
        for (size_t y = 0; y < down; y++)
            run->rows[c][y] = source(jpeg, c, mcu_y * down + y) + mcu_x * across;
    }
}

/* Decodes the scan's next MCUs into `room`. */
static void read_run(struct run *run, struct jpeg_decompress_struct *jpeg, JBLOCKROW room)
{
    memset(room, 0, run->mcus * (size_t)jpeg->blocks_in_MCU * sizeof(JBLOCK));
    JBLOCKROW blocks[MOST_MCU_BLOCKS];
    size_t steps[MOST_MCU_BLOCKS], count = 0;
    for (int i = 0; i < COMPONENTS; i++) {
        const jpeg_component_info *component = jpeg->cur_comp_info[i];
        const size_t across = component->h_samp_factor;
        for (int y = 0; y < component->v_samp_factor; y++, room += run->mcus * across) {
            run->rows[component->component_index][y] = room;
            for (size_t x = 0; x < across; x++, count++) {
                blocks[count] = room + x;
                steps[count] = across;
            }
        }
    }
    for (size_t mcu = 0; mcu < run->mcus; mcu++) {
        jpeg_read_mcu(jpeg, blocks);
        for (size_t i = 0; i < count; i++)
            blocks[i] += steps[i];
    }
}

static void transform_run(const struct painter *painter, const struct run *run, size_t mcu_x,
                          size_t mcu_y)
{
    for (int c = 0; c < COMPONENTS; c++) {
        const jpeg_component_info *component = &painter->jpeg->comp_info[c];
        const struct ring *ring = &painter->rings[c];
        const size_t across = component->h_samp_factor, down = component->v_samp_factor;
        const size_t count = MIN(run->mcus * across, component->width_in_blocks - mcu_x * across);
        for (size_t y = 0; y < down; y++) {
            uint8_t *to = ring_row(ring, (mcu_y * down + y) * DCTSIZE) + mcu_x * across * DCTSIZE;
            if (!painter->routines->inverse_dct(to, ring->pitch, run->rows[c][y], count,
                                                component->quant_table->quantval))
                jpeg_guard_doubt((j_common_ptr)painter->jpeg);
        }
    }
}

static void paint_row(const struct painter *painter, const struct image *image, int y)
{
    const struct jpeg_decompress_struct *jpeg = painter->jpeg;
    struct jpeg_sample_rows rows = {.luma = ring_row(&painter->rings[0], (size_t)y),
                                    .half_width = jpeg->max_h_samp_factor == 2,
                                    .half_height = jpeg->max_v_samp_factor == 2,
                                    .reach = jpeg->do_fancy_upsampling ? 1 : 0};
    const int last = (int)jpeg->comp_info[1].downsampled_height - 1, near = y >> rows.half_height;
    const int far =
        rows.half_height ? CLAMP(near + (y % 2 ? rows.reach : -rows.reach), 0, last) : near;
    for (int c = 0; c < 2; c++) {
        rows.near[c] = ring_row(&painter->rings[c + 1], (size_t)near);
        rows.far[c] = ring_row(&painter->rings[c + 1], (size_t)far);
        rows.sums[c] = painter->sums[c];
    }
    painter->routines->paint_row(image_row(image, y), &rows, (size_t)image->shape.width);
}

void jpeg_make_pixels(struct jpeg_decompress_struct *jpeg, jpeg_block_source *source,
                      const struct image *image, enum simd_level simd)
{
    const struct painter painter = make_painter(jpeg, simd);
    JBLOCKROW room = allocate_lines(jpeg, sizeof(JBLOCK) * RUN_MCUS * MOST_MCU_BLOCKS);
    const size_t mcus_across = jpeg->comp_info[1].width_in_blocks;
    const int mcu_height = jpeg->max_v_samp_factor * DCTSIZE, height = image->shape.height;
    for (int mcu_y = 0, y = 0; y < height; mcu_y++) {
        jpeg->progress->progress_monitor((j_common_ptr)jpeg);
        for (size_t mcu_x = 0; mcu_x < mcus_across; mcu_x += RUN_MCUS) {
            struct run run = {.mcus = MIN(RUN_MCUS, mcus_across - mcu_x)};
            if (source)
                find_run(&run, jpeg, source, mcu_x, (size_t)mcu_y);
            else
                read_run(&run, jpeg, room);
            transform_run(&painter, &run, mcu_x, (size_t)mcu_y);
        }
        /* The last row waits for the chroma below it. */
        const int known = (mcu_y + 1) * mcu_height;
        for (; y < (known >= height ? height : known - 1); y++)
            paint_row(&painter, image, y);
    }
}
