/* JPEG pixels by libjpeg-turbo at its default settings, straight into the image's rows.
 *
 * JPEG has no checksum, and nearly any bytes decode to some picture. So most of this file is about
 * telling a whole file with an odd ending, which is read, from a cut one, which is refused. */
#include "codec/colour/cmyk.h"
#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/entropy.h"
#include "codec/jpeg/guard.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/pixels.h"
#include "codec/jpeg/progressive_rows.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

struct decoder {
    struct jpeg_decompress_struct jpeg; /* First, so that a callback can find the rest. */
    struct jpeg_guard guard;
    struct jpeg_progress_mgr progress;
    struct work *work;
    const struct colour_info *colour;
    struct cmyk cmyk;
    struct jpeg_coefficients coefficients;
    struct jpeg_progressive_rows rows;
    struct bytes file; /* Without any padding at its end. */
    int shrink;
    bool keeps_blocks;
    bool libjpeg_alone; /* With none of entropy.h, progressive_rows.h and pixels.h. */
    bool many_scans;
    int scans_ended;
    bool end_marker_follows; /* The scan that ended last. */
    bool ended_early;        /* An arithmetic scan had no data left for its last row of blocks. */
};

/* Whether the scans so far give every block at least its mean; or, if `in_full`, every bit of
 * every coefficient. */
static bool scans_cover_picture(const struct jpeg_decompress_struct *jpeg, bool in_full)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table) /* Set by the component's first scan. */
            return false;
        /* coef_bits is -1 before a coefficient's first scan, and then counts its missing bits. */
        for (int k = 0; jpeg->progressive_mode && k < (in_full ? DCTSIZE2 : 1); k++)
            if (in_full ? jpeg->coef_bits[c][k] != 0 : jpeg->coef_bits[c][k] < 0)
                return false;
    }
    return true;
}

/* A failed download can leave zeros in place of the rest of a file, and those decode without a
 * fault. So libjpeg is not shown a run of equal bytes at the end, and then reports a scan that
 * needed them. A short run may be real data, and so may the start of a long one. */
static void hide_padding(struct decoder *decoder)
{
    struct jpeg_source_mgr *source = decoder->jpeg.src;
    const struct bytes rest = {source->next_input_byte, source->bytes_in_buffer};
    const size_t run = rest.size ? trailing_run(rest, rest.data[rest.size - 1]) : 0;
    enum { SHORTEST_PADDING = 8 };
    const size_t kept = decoder->jpeg.arith_code ? 16 : 1;
    const size_t hidden = run < SHORTEST_PADDING ? 0 : run - MIN(run, kept);
    source->bytes_in_buffer -= hidden;
    decoder->file.size -= hidden;
}

/* hide_padding() cannot help if something follows the padding, such as an end marker, since a flat
 * picture's own data can look the same. The difference is that real data ends with the scan, while
 * padding goes on past it. */
static bool is_inside_padding(struct bytes file, size_t at)
{
    enum { BEFORE = 24, AFTER = 8 }; /* libjpeg reads up to 8 bytes ahead. */
    if (at < BEFORE || file.size - at < AFTER)
        return false;
    const struct bytes around = {file.data + at - BEFORE, BEFORE + AFTER};
    return trailing_run(around, file.data[at]) == around.size;
}

/* Call when a scan's last block has been decoded. False if the scan was cut. */
static bool end_scan(struct decoder *decoder)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    decoder->scans_ended = jpeg->input_scan_number;
    decoder->end_marker_follows = false;
    /* At the file's end libjpeg makes up an end marker, which lies elsewhere in memory. It has
     * already failed if the scan needed more than there was. */
    const size_t at = (uintptr_t)jpeg->src->next_input_byte - (uintptr_t)decoder->file.data;
    if (at > decoder->file.size)
        return true;

    const struct bytes rest = bytes_from(decoder->file, at);
    struct bytes searched = rest;
    struct jpeg_segment next = {.marker = jpeg->unread_marker};
    const bool has_marker = next.marker || jpeg_next_segment(&searched, &next);
    decoder->end_marker_follows = has_marker && next.marker == MARKER_EOI;
    /* An arithmetic decoder uses bytes past its data, and is right only if those are zeros. */
    if (jpeg->arith_code && !has_marker && trailing_run(rest, 0) < rest.size)
        return false;
    return !is_inside_padding(decoder->file, at);
}

static bool check_progress(struct decoder *decoder, struct error *error)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const bool in_scan = jpeg->input_iMCU_row < jpeg->total_iMCU_rows;
    decoder->ended_early |=
        jpeg->arith_code && !jpeg->progressive_mode && jpeg->unread_marker == MARKER_EOI && in_scan;
    if (jpeg->input_scan_number > CODEC_MAX_JPEG_SCANS)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the JPEG file has more than %d scans; save it again with fewer",
                    CODEC_MAX_JPEG_SCANS);
    if (decoder->many_scans && !in_scan && decoder->scans_ended < jpeg->input_scan_number) {
        if (!end_scan(decoder))
            return fail_cut_short(error, "JPEG");
        /* Once the picture is whole, keep libjpeg from searching a trailer for more scans. */
        if (scans_cover_picture(jpeg, true))
            jpeg->unread_marker = MARKER_EOI;
    }
    return work_continue(decoder->work) || fail_stopped(error);
}

/* libjpeg calls this before each row of blocks, and between one scan and the next. */
static void on_progress(j_common_ptr codec)
{
    if (!check_progress((struct decoder *)codec, jpeg_guard_error(codec)))
        jpeg_guard_escape(codec);
}

/* A progressive file may leave out its finer scans, if an end marker follows the last that it has.
 * With arithmetic coding that cannot be told from a cut inside a scan, and is refused. */
static bool has_enough_scans(const struct decoder *decoder, struct warnings *warnings)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (scans_cover_picture(jpeg, true))
        return true;
    if (!decoder->end_marker_follows || jpeg->arith_code || !scans_cover_picture(jpeg, false))
        return false;
    warnings_add(warnings, "the progressive JPEG lacks its last scans, so some detail is missing");
    return true;
}

/* An arithmetic coder may leave out the zero bytes at the end of its data, and the decoder supplies
 * them, so any cut looks legal. But real data ends in many zeros only over a flat area, while the
 * zeros supplied after a cut nearly always decode to texture. */
static bool last_row_is_flat(const struct image *image)
{
    const uint8_t *row = image_row(image, image->shape.height - 1);
    const size_t pixel = (size_t)image->shape.channels;
    return memcmp(row, row + pixel, shape_row_bytes(image->shape) - pixel) == 0;
}

static void read_rows(struct jpeg_decompress_struct *jpeg, const struct image *image)
{
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[JPEG_BATCH_ROWS];
        const unsigned count = MIN(jpeg->output_height - jpeg->output_scanline, COUNT_OF(rows));
        for (unsigned i = 0; i < count; i++)
            rows[i] = image_row(image, (int)(jpeg->output_scanline + i));
        jpeg_read_scanlines(jpeg, rows, count);
    }
}

/* Files store 255 minus each ink, as Adobe's programs do and browsers assume. */
static void read_cmyk_rows(struct decoder *decoder, const struct image *image,
                           struct warnings *warnings)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const struct cmyk_layout layout = {.depth = 8, .inverted = true};
    if (!cmyk_open(&decoder->cmyk, colour_cmyk_profile(decoder->colour), layout) ||
        decoder->colour->broken_profile)
        colour_warn_unusable(warnings);
    JSAMPARRAY inks =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->output_width * 4, 1);
    for (int y = 0; y < image->shape.height; y++) {
        jpeg_read_scanlines(jpeg, inks, 1);
        cmyk_to_rgb(&decoder->cmyk, inks[0], image_row(image, y), (size_t)image->shape.width);
    }
}

/* If there are many scans, this reads them all, and is false if the file was cut. */
static bool start_libjpegs_scans(struct decoder *decoder, struct warnings *warnings)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    hide_padding(decoder);
    decoder->many_scans = jpeg_has_multiple_scans(jpeg);
    /* This makes libjpeg keep the coefficients of a single scan too. */
    jpeg->buffered_image = decoder->keeps_blocks && !decoder->many_scans;
    if (decoder->many_scans || jpeg->buffered_image)
        jpeg_lend_coefficients(&decoder->coefficients, jpeg);
    jpeg_start_decompress(jpeg);
    if (jpeg->buffered_image)
        jpeg_start_output(jpeg, 1);
    return has_enough_scans(decoder, warnings);
}

/* A jpeg_block_source that has libjpeg read a single scan into the coefficients that it keeps. */
static JBLOCKROW kept_row(j_decompress_ptr jpeg, int component, size_t y)
{
    if (jpeg->input_iMCU_row == y / (size_t)jpeg->comp_info[component].v_samp_factor)
        jpeg_consume_input(jpeg);
    return jpeg_coefficient_row(&((struct decoder *)jpeg)->coefficients, component, y);
}

static bool decode(struct decoder *decoder, const struct image *image, struct warnings *warnings,
                   struct error *error)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->guard.escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, decoder->file.data, decoder->file.size);
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_num = 1;
    jpeg->scale_denom = (unsigned)decoder->shrink;
    /* Both of these would mix neighbouring MCUs. */
    jpeg->do_fancy_upsampling = jpeg->do_block_smoothing = !decoder->keeps_blocks;
    jpeg_calc_output_dimensions(jpeg);

    /* jpeg_open() sized the image. If libjpeg disagreed, it would write outside it. */
    const struct shape shape = image->shape;
    if ((int)jpeg->output_width != shape.width || (int)jpeg->output_height != shape.height ||
        MIN(jpeg->num_components, 3) != shape.channels)
        return fail_damaged(error, "JPEG", "its headers contradict each other");

    decoder->rows.kept = decoder->keeps_blocks ? &decoder->coefficients : NULL;
    const bool own_rows =
        !decoder->libjpeg_alone && jpeg_start_progressive_rows(&decoder->rows, jpeg, decoder->file);
    if (!own_rows && !start_libjpegs_scans(decoder, warnings))
        return fail_cut_short(error, "JPEG");
    const bool own_entropy =
        own_rows || (!decoder->libjpeg_alone && jpeg_replace_entropy_decoder(jpeg));
    jpeg_block_source *one_scan = decoder->keeps_blocks ? kept_row : NULL;
    if (jpeg->out_color_space == JCS_CMYK)
        read_cmyk_rows(decoder, image, warnings);
    else if (own_entropy && jpeg_can_make_pixels(jpeg, simd_best()))
        jpeg_make_pixels(jpeg, own_rows ? jpeg_progressive_row : one_scan, image, simd_best());
    else
        read_rows(jpeg, image);
    /* There is no jpeg_finish_decompress(), which would also refuse a broken trailer. */
    if ((!decoder->many_scans && !own_entropy && !end_scan(decoder)) ||
        (decoder->ended_early && !last_row_is_flat(image)))
        return fail_cut_short(error, "JPEG");
    return true;
}

bool jpeg_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error)
{
    jpeg_close(reader);
    /* If our own code meets anything irregular, libjpeg decodes the file again without it. */
    for (bool libjpeg_alone = false;; libjpeg_alone = true) {
        struct decoder decoder = {.progress.progress_monitor = on_progress,
                                  .work = work,
                                  .colour = &reader->info.colour,
                                  .file = reader->file,
                                  .shrink = reader->shrink,
                                  .keeps_blocks = reader->keeps_blocks,
                                  .libjpeg_alone = libjpeg_alone};
        decoder.jpeg.err = jpeg_guard_init(&decoder.guard, error);
        const bool decoded = decode(&decoder, frame, reader->warnings, error);
        if (decoded && reader->keeps_blocks)
            jpeg_keep_blocks(reader->state, &decoder.coefficients, &decoder.jpeg);
        jpeg_destroy_decompress(&decoder.jpeg);
        jpeg_free_coefficients(&decoder.coefficients);
        jpeg_free_progressive_rows(&decoder.rows);
        cmyk_close(&decoder.cmyk);
        if (!decoder.guard.doubted)
            return decoded;
    }
}

void jpeg_close(struct reader *reader)
{
    struct jpeg_kept_blocks *kept = reader->state;
    jpeg_free_coefficients(&kept->coefficients);
}
