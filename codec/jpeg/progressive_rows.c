#include "codec/jpeg/progressive_rows.h"

#include <string.h>

#include "codec/jpeg/progressive_scans.h"
#include "core/memory.h"

static size_t mcu_row_bytes(const struct jpeg_frame *frame)
{
    return (size_t)frame->mcu_columns * frame->mcu_blocks * sizeof(JBLOCK);
}

static bool open_scans(struct jpeg_progressive_rows *rows,
                       const struct jpeg_decompress_struct *jpeg, struct bytes file)
{
    const struct shape shape = {(int)jpeg->image_width, (int)jpeg->image_height,
                                jpeg->num_components, 8};
    const struct jpeg_frame *frame = &rows->file.frame;
    struct jpeg_headers headers;
    if (!jpeg_scans_lay_out(&rows->file, &headers, file, shape) ||
        rows->file.size + jpeg_scans_bytes(frame, &headers) + mcu_row_bytes(frame) >
            frame->total_blocks * sizeof(JBLOCK))
        return false;
    rows->scans = jpeg_scans_open(&rows->file, &headers);
    JBLOCKROW blocks = rows->scans ? memory_alloc(mcu_row_bytes(frame)) : NULL;
    if (!blocks)
        return false;
    for (int c = 0; c < shape.channels; c++) {
        struct jpeg_block_rows *component = &rows->components[c];
        component->count = (uint32_t)jpeg->comp_info[c].v_samp_factor;
        component->columns = jpeg->comp_info[c].width_in_blocks;
        for (uint32_t y = 0; y < component->count; y++, blocks += component->columns)
            component->rows[y] = blocks;
    }
    for (uint32_t i = 0; i < rows->scans->scan_count; i++) {
        struct jpeg_walk *walk = &rows->scans->walks[i];
        walk->blocks = rows->components[walk->components[0]].rows[0];
    }
    return true;
}

/* The walks keep DC coefficients apart. A last row of blocks that is only padding may have none. */
static void copy_dc(const struct jpeg_progressive_rows *rows, int c, uint32_t mcu_row)
{
    const struct jpeg_frame frame = rows->file.frame;
    const struct jpeg_block_rows *component = &rows->components[c];
    const int16_t *dc = (const int16_t *)(rows->file.block + rows->file.dc_offset);
    const size_t height = div_up(jpeg_component_shape(&frame, c).height, DCTSIZE);
    const uint32_t top = mcu_row * component->count;
    for (uint32_t y = 0; y < MIN(component->count, height - top); y++)
        for (uint32_t x = 0; x < component->columns; x++)
            component->rows[y][x][0] = dc[jpeg_block_number(&frame, (uint32_t)c, x, top + y)];
}

static void read_mcu_row(j_decompress_ptr jpeg)
{
    struct jpeg_progressive_rows *rows = jpeg->client_data;
    const uint32_t mcu_row = rows->mcu_rows_read++;
    memset(rows->components[0].rows[0], 0, mcu_row_bytes(&rows->file.frame));
    for (uint32_t i = 0; i < rows->scans->scan_count; i++)
        if (!jpeg_walk_to(&rows->scans->walks[i], mcu_row + 1))
            jpeg_guard_doubt((j_common_ptr)jpeg);
    for (int c = 0; c < jpeg->num_components; c++)
        copy_dc(rows, c, mcu_row);
    for (int c = 0; rows->kept && c < jpeg->num_components; c++) {
        const struct jpeg_block_rows *component = &rows->components[c];
        for (size_t y = 0; y < component->count; y++)
            memcpy(jpeg_coefficient_row(rows->kept, c, (size_t)mcu_row * component->count + y),
                   component->rows[y], component->columns * sizeof(JBLOCK));
    }
}

/* libjpeg asks for an array of blocks for each component in turn, and only ever hands it back. */
static jvirt_barray_ptr lend_rows(j_common_ptr jpeg, int pool, boolean cleared, JDIMENSION columns,
                                  JDIMENSION row_count, JDIMENSION rows_at_once)
{
    (void)pool, (void)cleared, (void)rows_at_once;
    struct jpeg_progressive_rows *rows = jpeg->client_data;
    if (rows->kept)
        jpeg_add_coefficients(rows->kept, jpeg, columns, row_count);
    return (jvirt_barray_ptr)&rows->components[rows->components_lent++];
}

static JBLOCKARRAY access_rows(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION first,
                               JDIMENSION count, boolean writable)
{
    (void)count, (void)writable;
    const struct jpeg_progressive_rows *rows = jpeg->client_data;
    struct jpeg_block_rows *component = (struct jpeg_block_rows *)array;
    if (first == rows->mcu_rows_read * component->count)
        read_mcu_row((j_decompress_ptr)jpeg);
    return &component->rows[first % component->count];
}

JBLOCKROW jpeg_progressive_row(j_decompress_ptr jpeg, int component, size_t y)
{
    struct jpeg_progressive_rows *rows = jpeg->client_data;
    return *access_rows((j_common_ptr)jpeg, (jvirt_barray_ptr)&rows->components[component],
                        (JDIMENSION)y, 1, FALSE);
}

bool jpeg_start_progressive_rows(struct jpeg_progressive_rows *rows,
                                 struct jpeg_decompress_struct *jpeg, struct bytes file)
{
    /* libjpeg would ask for a grey file's rows in twos if its header says so, unlike its scans. */
    if (!jpeg->progressive_mode || (jpeg->num_components == 1 && jpeg->max_v_samp_factor > 1) ||
        !open_scans(rows, jpeg, file)) {
        jpeg_free_progressive_rows(rows);
        return false;
    }
    jpeg->client_data = rows;
    jpeg->mem->request_virt_barray = lend_rows;
    jpeg->mem->access_virt_barray = access_rows;
    /* In this mode libjpeg reads a scan only as far as its output needs. Told that it has read all
     * of the first, it reads nothing, and so never comes to the other components' quantisers. */
    jpeg->buffered_image = TRUE;
    jpeg->do_block_smoothing = FALSE;
    jpeg_start_decompress(jpeg);
    jpeg->input_iMCU_row = jpeg->total_iMCU_rows;
    for (int c = 0; c < jpeg->num_components; c++)
        jpeg->comp_info[c].quant_table = jpeg->quant_tbl_ptrs[jpeg->comp_info[c].quant_tbl_no];
    jpeg_start_output(jpeg, 1);
    return true;
}

void jpeg_free_progressive_rows(struct jpeg_progressive_rows *rows)
{
    memory_free(rows->components[0].rows[0]);
    memory_free(rows->scans);
    jpeg_progressive_free(&rows->file);
    *rows = (struct jpeg_progressive_rows){0};
}
