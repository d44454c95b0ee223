/* Baseline JPEG with the standard Huffman tables, by libjpeg-turbo, from the image's rows into one
 * block that is never grown or copied. */
#include "codec/jpeg/encode.h"

#include <string.h>

#include "codec/jpeg/guard.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/recompress.h"
#include "codec/jpeg/segments.h"

enum { HEADER_BYTES = 2048 };

struct encoder {
    struct jpeg_compress_struct jpeg;
    struct jpeg_guard guard;
    struct jpeg_destination_mgr destination;
    struct jpeg_recompressor recompressor;
};

bool jpeg_subsamples_chroma(struct shape shape, int quality)
{
    return shape.channels == 3 && quality <= CODEC_BEST_SUBSAMPLED_QUALITY;
}

/* The segments that follow JFIF's: EXIF, XMP and the profile. */
static size_t metadata_size(const struct writer *writer)
{
    return jpeg_app1_segments_size(writer->colour) +
           jpeg_icc_segments_size(colour_profile_for(writer->colour, writer->shape));
}

static void write_metadata(uint8_t *out, const struct writer *writer)
{
    jpeg_write_app1_segments(out, writer->colour);
    jpeg_write_icc_segments(out + jpeg_app1_segments_size(writer->colour),
                            colour_profile_for(writer->colour, writer->shape));
}

/* The largest file that an image can make. The DCT keeps a block's energy, so the costliest block
 * has all 64 coefficients near 128 before quantising. Each then takes 18 bits at quality 100 and 8
 * at quality 90: 144 or 64 bytes a block. The rest allows for the zero stuffed after each 0xff. */
static size_t file_bound(const struct writer *writer)
{
    const struct shape shape = writer->shape;
    const bool coarse =
        writer->options.quality <= CODEC_BEST_SUBSAMPLED_QUALITY && !writer->options.keeps_blocks;
    const size_t luma_bytes = coarse ? 96 : 160, chroma_bytes = coarse ? 96 / 4 : 112;
    const size_t blocks = 4 * div_up((size_t)shape.width, 16) * div_up((size_t)shape.height, 16);
    return HEADER_BYTES + metadata_size(writer) +
           blocks * (luma_bytes + (shape.channels == 3 ? 2 * chroma_bytes : 0));
}

size_t jpeg_write_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    const size_t library_bytes = 128 * KIB + ((size_t)writer->shape.width + 128) * 32;
    /* libjpeg's rows are up to 4 times as many with the source's sampling. */
    return file_bound(writer) + (writer->options.keeps_blocks
                                     ? 4 * library_bytes + jpeg_recompressor_bytes(writer)
                                     : library_bytes);
}

/* The destination is set up beforehand, and needs no flushing. */
static void leave_destination(j_compress_ptr jpeg)
{
    (void)jpeg;
}

static boolean on_full_destination(j_compress_ptr jpeg)
{
    fail(jpeg_guard_error((j_common_ptr)jpeg), ERROR_IMAGE_TOO_LARGE,
         "the result does not compress as JPEG; lower the quality or choose another format");
    jpeg_guard_escape((j_common_ptr)jpeg);
}

static void prepare(struct encoder *encoder, uint8_t *out, size_t capacity, struct error *error)
{
    *encoder = (struct encoder){.destination = {.next_output_byte = out,
                                                .free_in_buffer = capacity,
                                                .init_destination = leave_destination,
                                                .empty_output_buffer = on_full_destination,
                                                .term_destination = leave_destination}};
    encoder->jpeg.err = jpeg_guard_init(&encoder->guard, error);
}

static void copy_layout(struct jpeg_compress_struct *jpeg, const struct jpeg_layout *layout)
{
    if (layout->is_rgb)
        jpeg_set_colorspace(jpeg, JCS_RGB);
    for (int c = 0, table = -1; c < jpeg->num_components; c++) {
        const struct jpeg_component_layout *component = &layout->components[c];
        if (c == 0 || memcmp(component->quantisers, component[-1].quantisers,
                             sizeof component->quantisers) != 0) {
            unsigned quantisers[DCTSIZE2];
            for (int i = 0; i < DCTSIZE2; i++)
                quantisers[i] = component->quantisers[i];
            jpeg_add_quant_table(jpeg, ++table, quantisers, 100, FALSE);
        }
        jpeg->comp_info[c].quant_tbl_no = table;
        jpeg->comp_info[c].h_samp_factor = component->columns;
        jpeg->comp_info[c].v_samp_factor = component->rows;
    }
}

/* Writes the segments that come before a profile. `kept`, unless it is NULL, overrides the quality.
 * The caller has set the guard's escape. */
static void start(struct encoder *encoder, struct shape shape, int quality,
                  const struct jpeg_layout *kept)
{
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    jpeg_create_compress(jpeg);
    jpeg->dest = &encoder->destination;
    jpeg->image_width = (JDIMENSION)shape.width;
    jpeg->image_height = (JDIMENSION)shape.height;
    jpeg->input_components = shape.channels;
    jpeg->in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    if (kept)
        copy_layout(jpeg, kept);
    else if (!jpeg_subsamples_chroma(shape, quality))
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
}

static bool encode(struct encoder *encoder, const struct image *image, const struct writer *writer,
                   struct work *work, struct error *error)
{
    struct jpeg_compress_struct *jpeg = &encoder->jpeg;
    struct jpeg_recompressor *recompressor = &encoder->recompressor;
    if (setjmp(encoder->guard.escape))
        return false;
    struct shape fed = image->shape;
    const struct jpeg_layout *kept = NULL;
    if (writer->options.keeps_blocks) {
        if (!jpeg_recompressor_open(recompressor, writer, error))
            return false;
        fed = (struct shape){writer->shape.width, recompressor->fed_height, fed.channels, 8};
        kept = &recompressor->source->layout;
    }
    start(encoder, fed, writer->options.quality, kept);

    write_metadata(jpeg->dest->next_output_byte, writer);
    jpeg->dest->next_output_byte += metadata_size(writer);
    jpeg->dest->free_in_buffer -= metadata_size(writer);

    if (kept)
        jpeg_recompressor_write(recompressor, jpeg, image, work);
    while (jpeg->next_scanline < jpeg->image_height) {
        if (!work_continue(work))
            return fail_stopped(error);
        JSAMPROW rows[JPEG_BATCH_ROWS];
        const unsigned count = MIN(jpeg->image_height - jpeg->next_scanline, COUNT_OF(rows));
        for (unsigned i = 0; i < count; i++)
            rows[i] = image_row(image, (int)(jpeg->next_scanline + i));
        jpeg_write_scanlines(jpeg, rows, count);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

bool jpeg_write(struct writer *writer, const struct image *frame, struct work *work,
                struct error *error)
{
    const size_t capacity = file_bound(writer);
    uint8_t *block = memory_alloc_sparse(capacity);
    if (!block)
        return fail_out_of_memory(error);

    struct encoder encoder;
    prepare(&encoder, block, capacity, error);
    const bool encoded = encode(&encoder, frame, writer, work, error);
    const bool has_jfif = encoder.jpeg.write_JFIF_header; /* It would declare RGB to be YCbCr. */
    jpeg_destroy_compress(&encoder.jpeg);
    jpeg_recompressor_close(&encoder.recompressor);
    if (!encoded) {
        memory_free(block);
        return false;
    }
    if (has_jfif)
        jpeg_write_density(block, writer->colour->density);
    writer->file = (struct buffer){block, capacity - encoder.destination.free_in_buffer};
    return true;
}

/* A Huffman table lists its symbols by the length of their codes, which count upwards. */
static void assign_codes(struct jpeg_symbol *symbols, const JHUFF_TBL *table)
{
    const UINT8 *symbol = table->huffval;
    unsigned code = 0;
    for (int length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < table->bits[length]; i++)
            symbols[*symbol++] = (struct jpeg_symbol){(uint16_t)code++, (uint8_t)length};
}

static void copy_coding(struct jpeg_coding *coding, const struct jpeg_compress_struct *jpeg,
                        const jpeg_component_info *component)
{
    const JQUANT_TBL *table = jpeg->quant_tbl_ptrs[component->quant_tbl_no];
    *coding = (struct jpeg_coding){0};
    for (int i = 0; i < DCTSIZE2; i++)
        coding->quantisers[i] = (uint8_t)table->quantval[i];
    assign_codes(coding->dc, jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no]);
    assign_codes(coding->ac, jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no]);
}

static bool encode_head(struct encoder *encoder, struct jpeg_head *head,
                        const struct writer *writer, const struct jpeg_layout *kept)
{
    if (setjmp(encoder->guard.escape))
        return false;
    start(encoder, writer->shape, writer->options.quality, kept);
    head->profile_offset = sizeof head->bytes - encoder->destination.free_in_buffer;
    /* libjpeg writes the other segments when it is first offered rows, even none. */
    jpeg_write_scanlines(&encoder->jpeg, (JSAMPROW[]){NULL}, 0);
    head->size = sizeof head->bytes - encoder->destination.free_in_buffer;
    for (int c = 0; c < 3; c++)
        copy_coding(&head->components[c], &encoder->jpeg,
                    &encoder->jpeg.comp_info[MIN(c, writer->shape.channels - 1)]);
    return true;
}

bool jpeg_make_head(struct jpeg_head *head, const struct writer *writer,
                    const struct jpeg_layout *kept)
{
    struct encoder encoder;
    struct error error;
    prepare(&encoder, head->bytes, sizeof head->bytes, &error);
    const bool encoded = encode_head(&encoder, head, writer, kept);
    jpeg_destroy_compress(&encoder.jpeg);
    return encoded;
}

uint8_t *jpeg_surround_scan(struct writer *writer, const struct jpeg_head *head, size_t scan_size)
{
    static const uint8_t ending[] = {0xff, MARKER_EOI};
    const size_t before = head->profile_offset, gap = metadata_size(writer);
    const size_t size = head->size + gap + scan_size + sizeof ending;
    if (size >= file_bound(writer))
        return NULL;
    uint8_t *file = memory_alloc(size);
    if (!file)
        return NULL;
    memcpy(file, head->bytes, before);
    jpeg_write_density(file, writer->colour->density);
    write_metadata(file + before, writer);
    memcpy(file + before + gap, head->bytes + before, head->size - before);
    memcpy(file + size - sizeof ending, ending, sizeof ending);
    writer->file = (struct buffer){file, size};
    return file + head->size + gap;
}
