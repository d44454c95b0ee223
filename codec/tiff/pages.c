/* Each page comes as a little-endian TIFF whose offsets already allow for the pages before it. So
 * all that is left is to drop its header, and point the last page's directory at its own. */
#include "codec/tiff/pages.h"

#include <string.h>

#include "codec/byte_order.h"

enum { HEADER_BYTES = 8, HEADER_LINK_AT = 4, COUNT_BYTES = 2, ENTRY_BYTES = 12, LINK_BYTES = 4 };

/* Where the page's directory points to the next one, in the joined file. 0 if that is not within
 * the page: the helper is not trusted. */
static size_t find_link(struct buffer page, size_t gap)
{
    if (page.size < HEADER_BYTES)
        return 0;
    const size_t directory = load_le32(page.data + HEADER_LINK_AT);
    if (directory < gap + HEADER_BYTES || directory - gap + COUNT_BYTES > page.size)
        return 0;
    const size_t entries = load_le16(page.data + directory - gap);
    const size_t link = directory + COUNT_BYTES + entries * ENTRY_BYTES;
    return link - gap + LINK_BYTES <= page.size ? link : 0;
}

static bool append(struct animation_encoder *encoder, struct work *work, struct error *error)
{
    const struct buffer page = encoder->still.file;
    const size_t link = find_link(page, encoder->still.page.bytes_before);
    if (link == 0)
        return fail(error, ERROR_INTERNAL, "the TIFF encoder did not make a page");
    if (!animation_encoder_make_room(encoder, page.size + 1, work, error))
        return false;
    struct buffer *file = &encoder->file;
    if (encoder->written == 0) {
        memcpy(file->data, page.data, HEADER_BYTES);
        file->size = HEADER_BYTES;
    } else {
        memcpy(file->data + encoder->sequence, page.data + HEADER_LINK_AT, LINK_BYTES);
    }
    memcpy(file->data + file->size, page.data + HEADER_BYTES, page.size - HEADER_BYTES);
    file->size += page.size - HEADER_BYTES;
    if (file->size % 2) /* Offsets must be even. */
        file->data[file->size++] = 0;
    encoder->sequence = (uint32_t)link;
    return true;
}

static bool add_page(struct animation_encoder *encoder, const struct image *frame, int delay_ms,
                     struct work *work, struct error *error)
{
    (void)delay_ms;
    struct writer *still = &encoder->still;
    *still = *encoder->writer;
    still->page = (struct page_place){encoder->written, encoder->frames,
                                      encoder->written ? encoder->file.size - HEADER_BYTES : 0};
    const bool added = writer_write(still, frame, work, error) && append(encoder, work, error);
    memory_free(still->file.data);
    still->file = (struct buffer){0};
    return added;
}

const struct animation_container tiff_container = {
    .add = add_page,
    .bytes = writer_bytes,
    .holds_pages = true,
};
