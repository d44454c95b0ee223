#include "codec/jpeg/coefficients.h"

#include <string.h>

#include "core/memory.h"

/* One component's blocks, which follow it in memory. libjpeg leaves this type to whoever manages
 * its memory. */
struct jvirt_barray_control {
    size_t row_bytes;
    JDIMENSION row_count;
    /* A row is cleared at its first use, which also brings it into the cache. */
    JDIMENSION rows_cleared;
    JBLOCKROW rows[];
};

jvirt_barray_ptr jpeg_add_coefficients(struct jpeg_coefficients *coefficients, j_common_ptr jpeg,
                                       JDIMENSION columns, JDIMENSION rows)
{
    struct jvirt_barray_control *array;
    const size_t row_bytes = columns * sizeof(JBLOCK);
    const size_t head_bytes = round_up(sizeof *array + rows * sizeof(JBLOCKROW), 64);
    array = memory_alloc(head_bytes + rows * row_bytes);
    if (!array) {
        fail_out_of_memory(jpeg_guard_error(jpeg));
        jpeg_guard_escape(jpeg);
    }
    *array = (struct jvirt_barray_control){row_bytes, .row_count = rows};
    coefficients->arrays[coefficients->count++] = array; /* libjpeg asks in their order. */
    for (size_t y = 0; y < rows; y++)
        array->rows[y] = (JBLOCKROW)((uint8_t *)array + head_bytes + y * row_bytes);
    return array;
}

static jvirt_barray_ptr request(j_common_ptr jpeg, int pool, boolean cleared, JDIMENSION columns,
                                JDIMENSION rows, JDIMENSION rows_at_once)
{
    (void)pool, (void)cleared, (void)rows_at_once;
    return jpeg_add_coefficients(jpeg->client_data, jpeg, columns, rows);
}

static JBLOCKARRAY access_rows(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION first,
                               JDIMENSION count, boolean writable)
{
    (void)writable;
    if (first + count > array->row_count)
        ERREXIT(jpeg, JERR_BAD_VIRTUAL_ACCESS);
    while (array->rows_cleared < first + count)
        memset(array->rows[array->rows_cleared++], 0, array->row_bytes);
    return array->rows + first;
}

void jpeg_lend_coefficients(struct jpeg_coefficients *coefficients,
                            struct jpeg_decompress_struct *jpeg)
{
    jpeg->client_data = coefficients;
    jpeg->mem->request_virt_barray = request;
    jpeg->mem->access_virt_barray = access_rows;
}

JBLOCKROW jpeg_coefficient_row(const struct jpeg_coefficients *coefficients, int component,
                               size_t row)
{
    return coefficients->arrays[component]->rows[row];
}

void jpeg_free_coefficients(struct jpeg_coefficients *coefficients)
{
    while (coefficients->count > 0)
        memory_free(coefficients->arrays[--coefficients->count]);
}

void jpeg_keep_blocks(struct jpeg_kept_blocks *kept, struct jpeg_coefficients *coefficients,
                      const struct jpeg_decompress_struct *jpeg)
{
    *kept = (struct jpeg_kept_blocks){.layout.is_rgb = jpeg->jpeg_color_space == JCS_RGB,
                                      .coefficients = *coefficients};
    *coefficients = (struct jpeg_coefficients){0};

    /* A grey file's MCU is one block, whatever its header says. */
    const bool grey = jpeg->num_components == 1;
    for (int c = 0; c < 3; c++) {
        const jpeg_component_info *stored = &jpeg->comp_info[grey ? 0 : c];
        struct jpeg_component_layout *component = &kept->layout.components[c];
        component->columns = grey ? 1 : stored->h_samp_factor;
        component->rows = grey ? 1 : stored->v_samp_factor;
        memcpy(component->quantisers, stored->quant_table->quantval, sizeof component->quantisers);
    }
}
