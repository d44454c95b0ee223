/* JPEG pixels by libjpeg-turbo at its default settings, straight into the image's rows. */
#include "codec/jpeg/guard.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

struct decoder {
    struct jpeg_decompress_struct jpeg; /* First, so that a callback can find the rest. */
    struct jpeg_guard guard;
    struct jpeg_progress_mgr progress;
    struct work *work;
    bool ended_early; /* An arithmetic scan had no data left for its last row of blocks. */
};

/* Runs before each row of blocks, in every scan. */
static void on_progress(j_common_ptr codec)
{
    struct decoder *decoder = (struct decoder *)codec;
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    decoder->ended_early |= jpeg->arith_code && !jpeg->progressive_mode &&
                            jpeg->unread_marker == MARKER_EOI &&
                            jpeg->input_iMCU_row < jpeg->total_iMCU_rows;
    if (jpeg->input_scan_number > CODEC_MAX_JPEG_SCANS)
        fail(jpeg_guard_error(codec), ERROR_IMAGE_TOO_LARGE,
             "the JPEG file has more than %d scans; save it again with fewer",
             CODEC_MAX_JPEG_SCANS);
    else if (!work_continue(decoder->work))
        fail_stopped(jpeg_guard_error(codec));
    else
        return;
    jpeg_guard_escape(codec);
}

/* A file cut between two scans decodes without a warning, to a blurred or colourless picture. */
static bool has_every_scan(const struct jpeg_decompress_struct *jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table) /* Set by the component's first scan. */
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return false;
    }
    return true;
}

/* An arithmetic coder leaves out its final zero bytes, so any cut looks legal. But long runs of
 * them come from flat areas, while the zeros that follow a cut go on making texture. */
static bool last_row_is_flat(const struct image *image)
{
    const uint8_t *row = image_row(image, image->shape.height - 1);
    const size_t pixel = (size_t)image->shape.channels;
    return memcmp(row, row + pixel, shape_row_bytes(image->shape) - pixel) == 0;
}

static bool is_all_zeros(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* A failed download can leave zeros in place of the rest, and those decode without a fault. So if
 * no marker ends the scan, only padding may follow it, and the scan must not have run into that. */
static bool last_scan_has_an_end(const struct jpeg_decompress_struct *jpeg, struct bytes file,
                                 bool one_scan)
{
    enum { LOOK_BACK = 24 }; /* More than libjpeg reads ahead, and less than any file's headers. */
    /* At the file's end libjpeg makes up a marker, which lies elsewhere in memory. */
    const size_t consumed = (uintptr_t)jpeg->src->next_input_byte - (uintptr_t)file.data;
    const struct bytes rest = bytes_from(file, consumed);
    struct bytes searched = rest;
    struct jpeg_segment next;
    if (consumed <= file.size &&
        (!one_scan || jpeg->unread_marker || jpeg_next_segment(&searched, &next)))
        return true;
    return (rest.size < 2 || is_all_zeros(rest.data, rest.size)) &&
           !is_all_zeros(rest.data - LOOK_BACK, LOOK_BACK);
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

/* Files store 255 less each ink, as Adobe's programs do and browsers assume. */
static void read_cmyk_rows(struct jpeg_decompress_struct *jpeg, const struct image *image)
{
    JSAMPARRAY inks =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->output_width * 4, 1);
    for (int y = 0; y < image->shape.height; y++) {
        jpeg_read_scanlines(jpeg, inks, 1);
        const uint8_t *in = inks[0];
        uint8_t *out = image_row(image, y);
        for (int x = 0; x < image->shape.width; x++, in += 4, out += 3)
            for (int c = 0; c < 3; c++)
                out[c] = (uint8_t)((in[c] * in[3] + 127) / 255);
    }
}

static bool decode(struct decoder *decoder, struct bytes file, const struct image *image,
                   struct error *error)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->guard.escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, file.data, file.size);
    jpeg_read_header(jpeg, TRUE);

    /* The image was sized by another parser than the one that is about to fill it. */
    const struct shape shape = image->shape;
    if ((int)jpeg->image_width != shape.width || (int)jpeg->image_height != shape.height ||
        MIN(jpeg->num_components, 3) != shape.channels)
        return fail_damaged(error, "JPEG", "its headers contradict each other");

    const bool one_scan = !jpeg_has_multiple_scans(jpeg);
    jpeg_start_decompress(jpeg);
    if (!has_every_scan(jpeg))
        return fail_cut_short(error, "JPEG");
    if (jpeg->out_color_space == JCS_CMYK)
        read_cmyk_rows(jpeg, image);
    else
        read_rows(jpeg, image);
    /* There is no jpeg_finish_decompress(), which would also refuse a broken trailer. */
    if (!last_scan_has_an_end(jpeg, file, one_scan) ||
        (decoder->ended_early && !last_row_is_flat(image)))
        return fail_cut_short(error, "JPEG");
    return true;
}

bool jpeg_read(struct reader *reader, const struct image *image, struct work *work,
               struct error *error)
{
    const struct bytes file = reader->file;
    struct decoder decoder = {.progress.progress_monitor = on_progress, .work = work};
    decoder.jpeg.err = jpeg_guard_init(&decoder.guard, error);
    const bool decoded = decode(&decoder, file, image, error);
    jpeg_destroy_decompress(&decoder.jpeg);
    return decoded;
}
