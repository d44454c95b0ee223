#include "codec/jpeg/recompress.h"

#include <string.h>

#include "codec/jpeg/segments.h"
#include "codec/parse.h"

/* The start of libjpeg's table for this module: see entropy.c. */
struct jpeg_entropy_encoder {
    void (*start_pass)(j_compress_ptr jpeg, boolean gather_statistics);
    boolean (*encode_mcu)(j_compress_ptr jpeg, JBLOCKROW *blocks);
};

enum { MOST_MCU_SIDE = MAX_SAMP_FACTOR * DCTSIZE };

static size_t most_mcus(struct shape shape)
{
    return div_up((size_t)shape.width, DCTSIZE) * div_up((size_t)shape.height, DCTSIZE);
}

/* It first serves find_changes(), for one row of the marks. */
static size_t band_bytes(struct shape shape)
{
    const size_t marks_row = (size_t)MAX(shape.width, shape.height);
    shape.height = MOST_MCU_SIDE;
    return MAX(shape_bytes(shape), marks_row);
}

size_t jpeg_recompressor_bytes(const struct writer *writer)
{
    return band_bytes(writer->shape) + most_mcus(writer->shape);
}

/* The part of the stored picture that an MCU holds. */
static struct rect mcu_rect(const struct jpeg_recompressor *recompressor, int column, int row)
{
    const int width = recompressor->mcu_width, height = recompressor->mcu_height;
    return rect_overlap((struct rect){column * width, row * height, width, height},
                        shape_rect(recompressor->writer->shape));
}

static uint8_t *changes_in_row(const struct jpeg_recompressor *recompressor, int row)
{
    return recompressor->changed + (size_t)row * (size_t)recompressor->mcu_columns;
}

static void merge_rows(uint8_t *restrict merged, const struct image *marks, int top, int height)
{
    const int width = marks->shape.width;
    memset(merged, 0, (size_t)width);
    for (int y = top; y < top + height; y++) {
        const uint8_t *row = image_row(marks, y);
        for (int x = 0; x < width; x++)
            merged[x] |= row[x];
    }
}

/* The marks are read in their own order. A line of MCUs across them is a row of the stored picture
 * or, if that was transposed, a column. */
static void find_changes(struct jpeg_recompressor *recompressor)
{
    const struct writer *writer = recompressor->writer;
    const struct turn turn = writer->options.turn;
    const int columns = recompressor->mcu_columns, rows = recompressor->mcu_rows;
    uint8_t *merged = recompressor->band.pixels;
    for (int line = 0; line < (turn.transposes ? columns : rows); line++) {
        for (int i = 0; i < (turn.transposes ? rows : columns); i++) {
            const int column = turn.transposes ? line : i, row = turn.transposes ? i : line;
            const struct rect part =
                turn_rect(turn, writer->shape, mcu_rect(recompressor, column, row));
            if (i == 0)
                merge_rows(merged, &writer->marks, part.y, part.height);
            uint8_t any = 0;
            for (int x = part.x; x < part.x + part.width; x++)
                any |= merged[x];
            changes_in_row(recompressor, row)[column] = any != 0;
        }
    }
}

/* The last row is always fed, so that libjpeg sees where the picture ends. */
static bool is_fed(const struct jpeg_recompressor *recompressor, int row)
{
    return row == recompressor->mcu_rows - 1 ||
           memchr(changes_in_row(recompressor, row), true, (size_t)recompressor->mcu_columns);
}

bool jpeg_recompressor_open(struct jpeg_recompressor *recompressor, const struct writer *writer,
                            struct error *error)
{
    const struct shape shape = writer->shape;
    *recompressor = (struct jpeg_recompressor){.writer = writer, .source = writer->source->state};
    const struct jpeg_layout *layout = &recompressor->source->layout;
    if (recompressor->source->coefficients.count == 0)
        return fail(error, ERROR_INTERNAL, "the JPEG's blocks were not kept");
    if (!jpeg_layout_can_be_encoded(layout))
        return fail_at(error, ERROR_CORRUPT_IMAGE, "recompress",
                       "the JPEG's quantisation tables hold 0 or a number over 8191, so nothing "
                       "can be coded with them; use recompress=all");
    for (int c = 0; c < shape.channels; c++) {
        const struct jpeg_component_layout *component = &layout->components[c];
        recompressor->mcu_width = MAX(recompressor->mcu_width, component->columns * DCTSIZE);
        recompressor->mcu_height = MAX(recompressor->mcu_height, component->rows * DCTSIZE);
    }
    recompressor->mcu_columns = (int)div_up((size_t)shape.width, (size_t)recompressor->mcu_width);
    recompressor->mcu_rows = (int)div_up((size_t)shape.height, (size_t)recompressor->mcu_height);

    recompressor->band = image_at(memory_alloc(jpeg_recompressor_bytes(writer)), shape);
    if (!recompressor->band.pixels)
        return fail_out_of_memory(error);
    recompressor->band.shape.height = recompressor->mcu_height;
    recompressor->changed = recompressor->band.pixels + band_bytes(shape);
    find_changes(recompressor);
    memset(recompressor->band.pixels, 0, shape_bytes(recompressor->band.shape));
    for (int row = 0; row < recompressor->mcu_rows; row++)
        if (is_fed(recompressor, row))
            recompressor->fed_height += mcu_rect(recompressor, 0, row).height;
    return true;
}

void jpeg_recompressor_close(struct jpeg_recompressor *recompressor)
{
    image_free(&recompressor->band);
}

/* libjpeg's Huffman coder does not check this, and would write codes that mean nothing. */
static void check_range(j_compress_ptr jpeg, const JCOEF *block)
{
    uint16_t outside = 0;
    for (int i = 0; i < DCTSIZE2; i++)
        outside += (uint16_t)(block[i] + JPEG_MOST_COEFFICIENT) > 2 * JPEG_MOST_COEFFICIENT;
    if (outside == (block[0] == JPEG_LEAST_DC))
        return;
    fail_at(jpeg_guard_error((j_common_ptr)jpeg), ERROR_CORRUPT_IMAGE, "recompress",
            "the JPEG has a coefficient that no 8-bit picture can have, so its blocks cannot be "
            "kept; use recompress=all");
    jpeg_guard_escape((j_common_ptr)jpeg);
}

/* A block that lies wholly outside the picture could hold anything, so it is not kept. As libjpeg
 * does, it gets the DC of the block before and no AC. A grey source's missing chroma is all 0. */
static void code_kept_mcu(const struct jpeg_recompressor *recompressor, j_compress_ptr jpeg)
{
    const struct shape shape = recompressor->writer->shape;
    const struct rect area = mcu_rect(recompressor, recompressor->column, recompressor->row);
    const struct jpeg_coefficients *stored = &recompressor->source->coefficients;
    _Alignas(32) JBLOCK blanks[C_MAX_BLOCKS_IN_MCU];
    JBLOCKROW blocks[C_MAX_BLOCKS_IN_MCU];
    int count = 0;
    for (int c = 0; c < shape.channels; c++) {
        const struct jpeg_component_layout *component = &recompressor->source->layout.components[c];
        const int columns = component->columns, rows = component->rows;
        for (int y = 0; y < rows; y++) {
            for (int x = 0; x < columns; x++, count++) {
                if (c < stored->count && x * recompressor->mcu_width < area.width * columns &&
                    y * recompressor->mcu_height < area.height * rows) {
                    blocks[count] =
                        jpeg_coefficient_row(stored, c, (size_t)recompressor->row * rows + y) +
                        (recompressor->column * columns + x);
                    check_range(jpeg, *blocks[count]);
                } else {
                    blocks[count] = memset(&blanks[count], 0, sizeof(JBLOCK));
                    blanks[count][0] = x + y > 0 ? (*blocks[count - 1])[0] : 0;
                }
            }
        }
    }
    recompressor->code_mcu(jpeg, blocks);
}

/* `fresh` is what libjpeg made of the pixels. It is used only if the MCU has changed. */
static boolean code_next_mcu(j_compress_ptr jpeg, JBLOCKROW *fresh)
{
    struct jpeg_recompressor *recompressor = jpeg->client_data;
    if (changes_in_row(recompressor, recompressor->row)[recompressor->column])
        recompressor->code_mcu(jpeg, fresh);
    else
        code_kept_mcu(recompressor, jpeg);
    if (++recompressor->column == recompressor->mcu_columns) {
        recompressor->column = 0;
        recompressor->row++;
    }
    return TRUE;
}

/* Copies one MCU's pixels into the band. */
static inline void turn_back(const struct image *band, struct stored_view view, struct rect part,
                             size_t channels)
{
    /* If the picture was transposed, each x is in another row, which the processor cannot foresee.
     */
    const int ahead = part.x + 2 * MOST_MCU_SIDE;
    for (int x = ahead; x < MIN(ahead + part.width, view.shape.width); x++) {
        __builtin_prefetch(stored_pixel(&view, x, part.y));
        __builtin_prefetch(stored_pixel(&view, x, part.y + part.height - 1));
    }
    /* Three bytes move as four, and the next pixel overwrites the excess. */
    const size_t move_bytes = channels == 3 ? 4 : 1;
    for (int y = 0; y < part.height; y++) {
        uint8_t *out = image_row(band, y) + (size_t)part.x * channels;
        const uint8_t *in = stored_pixel(&view, part.x, part.y + y);
        for (int x = 1; x < part.width; x++, out += channels, in += view.x_step)
            memcpy(out, in, move_bytes);
        memcpy(out, in, channels);
    }
}

static void feed_row(const struct jpeg_recompressor *recompressor, j_compress_ptr jpeg,
                     const struct image *frame, int row)
{
    const struct turn turn = recompressor->writer->options.turn;
    const struct stored_view view = stored_view_of(frame, turn);
    const struct image *band = &recompressor->band;
    const bool turned = turn_moves_pixels(turn);
    for (int column = 0; turned && column < recompressor->mcu_columns; column++) {
        if (!changes_in_row(recompressor, row)[column])
            continue;
        if (frame->shape.channels == 1)
            turn_back(band, view, mcu_rect(recompressor, column, row), 1);
        else
            turn_back(band, view, mcu_rect(recompressor, column, row), 3);
    }
    const struct rect part = mcu_rect(recompressor, 0, row);
    JSAMPROW rows[MOST_MCU_SIDE];
    for (int y = 0; y < part.height; y++)
        rows[y] = turned ? image_row(band, y) : image_row(frame, part.y + y);
    jpeg_write_scanlines(jpeg, rows, (JDIMENSION)part.height);
}

/* Has libjpeg write its last segments, and puts the whole picture's height in them. */
static void write_headers(j_compress_ptr jpeg, int height)
{
    uint8_t *start = jpeg->dest->next_output_byte;
    jpeg_write_scanlines(jpeg, (JSAMPROW[]){NULL}, 0);
    struct bytes rest = {start, (size_t)(jpeg->dest->next_output_byte - start)};
    for (struct jpeg_segment segment; jpeg_next_segment(&rest, &segment);)
        if (segment.marker == MARKER_SOF0 || segment.marker == MARKER_SOF1)
            store_be16(start + (segment.payload.data - start) + 1, (uint32_t)height);
}

void jpeg_recompressor_write(struct jpeg_recompressor *recompressor, j_compress_ptr jpeg,
                             const struct image *frame, struct work *work)
{
    write_headers(jpeg, recompressor->writer->shape.height);
    jpeg->client_data = recompressor;
    recompressor->code_mcu = jpeg->entropy->encode_mcu;
    jpeg->entropy->encode_mcu = code_next_mcu;
    for (int row = 0; row < recompressor->mcu_rows; row++) {
        if (!work_continue(work)) {
            fail_stopped(jpeg_guard_error((j_common_ptr)jpeg));
            jpeg_guard_escape((j_common_ptr)jpeg);
        }
        if (is_fed(recompressor, row))
            feed_row(recompressor, jpeg, frame, row);
        else
            for (int column = 0; column < recompressor->mcu_columns; column++)
                code_next_mcu(jpeg, NULL);
    }
}
