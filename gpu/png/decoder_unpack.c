/* PNG in the device's table of decoders. The host only lists the IDAT chunks: they go to the device
 * as they lie in the file, and are joined and checked there. */
#include "gpu/runtime/codec.h"

#include "codec/png/chunks.h"
#include "gpu/png/decoder.h"
#include "gpu/runtime/check.h"

struct unpacked_png {
    struct gpu_file file;
    struct png_outline outline;
    const uint8_t *chunks; /* In the reader's file. */
    struct png_segment segments[];
};

static size_t inflated_bytes(const struct png_file *png)
{
    return (1 + png_stored_row_bytes(png, png->shape.width)) * (size_t)png->shape.height;
}

/* No encoder needs more than 9 bits for a byte, or splits its stream into tiny IDATs. The time that
 * the device would spend on such a file is not bounded by the size of its picture. */
static bool is_ordinary(const struct png_file *png)
{
    const size_t inflated = inflated_bytes(png);
    return !png->interlaced && !png_hides_idat(png) && !png->idats_have_gap &&
           !png->last_idat_is_cut && inflated <= GPU_PNG_MAX_INFLATED && png->idat_bytes >= 8 &&
           png->idat_bytes <= MIN(inflated + inflated / 4 + KIB, GPU_PNG_MAX_DEFLATED) &&
           png->idat_count <= 4096 + inflated / 256;
}

/* Rough times in microseconds. The device's is that of its launches and of the wavefront that
 * unfilters, which has to cross the picture's width and height. */
static bool device_is_sooner(const struct png_file *png)
{
    const size_t on_host = png->idat_bytes / 200 + inflated_bytes(png) / 1500;
    const size_t on_device = 400 + (size_t)png->shape.width / 16 + (size_t)png->shape.height / 3;
    return on_device < on_host;
}

static size_t unpacked_size(const struct png_file *png)
{
    const size_t most_segments = png->idat_count + png->idat_bytes / GPU_PNG_SEGMENT_BYTES;
    return sizeof(struct unpacked_png) + most_segments * sizeof(struct png_segment);
}

static size_t unpack_bytes(const struct reader *reader)
{
    const struct png_file *png = reader->state;
    return is_ordinary(png) && device_is_sooner(png) ? unpacked_size(png) : 0;
}

static struct png_outline outline_of(const struct png_file *png)
{
    struct png_outline outline = {
        .shape = png->shape,
        .bits = png->bits,
        .samples = png->samples,
        .indexed = png_uses_palette(png),
        .idat_count = (uint32_t)png->idat_count,
        .row_bytes = png_stored_row_bytes(png, png->shape.width),
        .inflated_bytes = inflated_bytes(png),
    };
    struct palette palette;
    png_load_palette(png, &palette);
    memcpy(outline.palette, palette.colours, sizeof outline.palette);
    for (size_t i = 0; !outline.indexed && i < png->trns.size / 2; i++)
        outline.key[i] = load_be16(png->trns.data + 2 * i);
    return outline;
}

static void add_segments(struct unpacked_png *unpacked, uint32_t idat, struct png_chunk chunk)
{
    struct png_outline *outline = &unpacked->outline;
    struct bytes rest = chunk.payload;
    do {
        const struct bytes part = bytes_take(&rest, GPU_PNG_SEGMENT_BYTES);
        unpacked->segments[outline->segment_count++] = (struct png_segment){
            .idat = idat,
            .from = (uint32_t)(part.data - unpacked->chunks),
            .to = (uint32_t)outline->deflated_bytes,
            .size = (uint32_t)part.size,
            .before = (uint32_t)(part.data - chunk.payload.data),
            .after = (uint32_t)rest.size,
        };
        outline->deflated_bytes += part.size;
    } while (rest.size > 0);
    outline->chunk_bytes = (size_t)(chunk.crc.data + chunk.crc.size - unpacked->chunks);
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    const struct png_file *png = reader->state;
    struct unpacked_png *unpacked = is_ordinary(png) ? memory_alloc(unpacked_size(png)) : NULL;
    if (!unpacked)
        return NULL;
    unpacked->outline = outline_of(png);
    unpacked->chunks = png->from_idat.data;
    struct bytes rest = png->from_idat;
    for (uint32_t idat = 0; idat < png->idat_count; idat++) {
        if (idat % 4096 == 4095 && !work_continue(work)) {
            memory_free(unpacked);
            return NULL;
        }
        add_segments(unpacked, idat, png_next_idat(&rest));
    }
    unpacked->file = (struct gpu_file){.working_bytes = gpu_png_working_bytes(&unpacked->outline)};
    return &unpacked->file;
}

static void discard(struct gpu_file *file)
{
    memory_free(file);
}

static cudaError_t decode(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working)
{
    const struct unpacked_png *unpacked = (const struct unpacked_png *)file;
    const struct png_outline *outline = &unpacked->outline;
    RETURN_IF_FAILED(stream_upload(stream, working + gpu_png_segments_offset(outline),
                                   unpacked->segments,
                                   outline->segment_count * sizeof *unpacked->segments));
    RETURN_IF_FAILED(stream_upload(stream, working, unpacked->chunks, outline->chunk_bytes));
    return gpu_png_launch_decoder(&(struct gpu_png){
        .outline = outline,
        .working = working,
        .target = target,
        .doubtful = &stream->report->doubtful,
        .stream = stream->id,
    });
}

const struct device_decoder png_device_decoder = {
    .format = "png",
    .unpack_bytes = unpack_bytes,
    .unpack = unpack,
    .discard = discard,
    .decode = decode,
};
