#include "codec/helper/metadata.h"

#include "codec/helper/remote.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

bool metadata_is_present(void)
{
    return helper_reads(HELPER_METADATA);
}

/* A JPEG's metadata comes before its first scan, so the helper need not be sent the rest. */
static struct bytes part_to_send(const struct reader *source)
{
    struct bytes rest = source->file;
    if (source->codec != codec_named("jpeg"))
        return rest;
    for (struct jpeg_segment segment; jpeg_next_segment(&rest, &segment);)
        if (segment.marker == MARKER_SOS)
            break;
    return (struct bytes){source->file.data, source->file.size - rest.size};
}

/* The file, a block that was inflated from it, and the libraries' copies of that. */
static size_t worker_bytes(struct bytes file)
{
    return file.size + 4 * HELPER_METADATA_READ_BYTES;
}

size_t metadata_carry_bytes(const struct reader *source)
{
    return call_bytes(worker_bytes(part_to_send(source)));
}

static void add_warnings(struct warnings *warnings, const struct helper_carried *carried)
{
    static const struct {
        uint32_t loss;
        const char *name;
    } blocks[] = {{HELPER_LOST_EXIF, "EXIF"}, {HELPER_LOST_XMP, "XMP"}, {HELPER_LOST_IIM, "IPTC"}};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (carried->losses & blocks[i].loss)
            warnings_add(warnings,
                         "the source's %s is damaged or too large, so some metadata may not have "
                         "been carried",
                         blocks[i].name);
    if (carried->losses & HELPER_PANORAMA_MOVED)
        warnings_add(warnings, "the panorama metadata was not carried, since it can follow only a "
                               "resize or a crop, and not a turn, a mirror or padding");
    if (carried->losses & HELPER_PANORAMA_UNFIT)
        warnings_add(warnings, "the panorama metadata was not carried, since its sizes do not fit "
                               "the source's picture");
    if (carried->refused[0])
        warnings_add(warnings, "metadata of the wrong type or length was not carried: %.*s",
                     (int)sizeof carried->refused, carried->refused);
}

static bool receive_block(struct call *call, size_t size, struct buffer *block, struct work *work,
                          struct error *error)
{
    if (size == 0)
        return true;
    if (size > CODEC_MAX_METADATA_BYTES)
        return fail(error, ERROR_CORRUPT_IMAGE, "the metadata reader's reply makes no sense");
    *block = (struct buffer){memory_alloc(size), size};
    return (block->data || fail_out_of_memory(error)) &&
           call_receive(call, block->data, size, work, error);
}

bool metadata_carry(const struct reader *source, const struct metadata_order *orders, int count,
                    struct metadata_blocks *blocks, struct work *work, struct error *error)
{
    const struct bytes file = part_to_send(source);
    struct helper_request request = {
        .task = HELPER_CARRY,
        .format = HELPER_METADATA,
        .memory_bytes = worker_bytes(file),
        .threads = 1,
        .place = source->codec->remote ? ((const struct remote_reader *)source->state)->place : 0,
        .order_count = count,
    };
    memcpy(request.orders, orders, (size_t)count * sizeof *orders);
    struct call call;
    bool ok = call_start(&call, "metadata", request, (struct call_input){.bytes = file}, error);
    for (int i = 0; ok && i < count; i++) {
        struct helper_carried carried;
        ok = call_receive(&call, &carried, sizeof carried, work, error) &&
             receive_block(&call, carried.exif_bytes, &blocks[i].exif, work, error) &&
             receive_block(&call, carried.xmp_bytes, &blocks[i].xmp, work, error);
        if (ok)
            add_warnings(source->warnings, &carried);
    }
    call_end(&call);
    return ok;
}

void metadata_blocks_free(struct metadata_blocks *blocks)
{
    memory_free(blocks->exif.data);
    memory_free(blocks->xmp.data);
    *blocks = (struct metadata_blocks){0};
}
