#include "codec/record/record.h"

#include <stdio.h>

#include "codec/animation/encoder.h"

enum { MOST_ENTRY_BYTES = 160, MOST_FRAMING_BYTES = 80 };

static size_t most_bytes(const struct record *record)
{
    return MOST_FRAMING_BYTES + record->count * MOST_ENTRY_BYTES;
}

static void put_head(struct buffer *file, const struct record *record)
{
    file->size = (size_t)sprintf((char *)file->data, "{\"width\":%d,\"height\":%d,\"regions\":[",
                                 record->width, record->height);
}

static void put_entries(struct buffer *file, const struct record *record, size_t frame)
{
    char *start = (char *)file->data, *end = start + file->size;
    for (size_t i = 0; i < record->count; i++) {
        const struct record_entry *entry = &record->entries[i];
        const struct rect box = entry->box;
        end += sprintf(end, "%s\n{\"step\":%d,\"box\":[%d,%d,%d,%d],\"frame\":%zu",
                       end[-1] == '[' ? "" : ",", entry->step, box.x, box.y, box.x + box.width,
                       box.y + box.height, frame);
        if (entry->found)
            end += sprintf(end, ",\"confidence\":%.3g", entry->confidence);
        end += sprintf(end, "%s%s}", entry->is_mask ? ",\"mask\":true" : "",
                       entry->inverted ? ",\"invert\":true" : "");
    }
    file->size = (size_t)(end - start);
}

static void put_tail(struct buffer *file)
{
    file->size += (size_t)sprintf((char *)file->data + file->size, "]}\n");
}

static size_t write_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    return most_bytes(writer->options.record);
}

static bool write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error)
{
    (void)frame, (void)work;
    const struct record *record = writer->options.record;
    writer->file.data = memory_alloc(most_bytes(record));
    if (!writer->file.data)
        return fail_out_of_memory(error);
    put_head(&writer->file, record);
    put_entries(&writer->file, record, record->frame);
    put_tail(&writer->file);
    return true;
}

static size_t no_bytes(const struct writer *writer, unsigned threads)
{
    (void)writer, (void)threads;
    return 0;
}

static bool add_frame(struct animation_encoder *encoder, const struct image *frame, int delay_ms,
                      struct work *work, struct error *error)
{
    (void)frame, (void)delay_ms;
    const struct record *record = encoder->writer->options.record;
    if (!animation_encoder_make_room(encoder, most_bytes(record), work, error))
        return false;
    if (encoder->written == 0)
        put_head(&encoder->file, record);
    put_entries(&encoder->file, record, encoder->written);
    return true;
}

static const struct animation_container frames = {
    .bytes = no_bytes, .add = add_frame, .finish = put_tail, .holds_pages = true};

const struct codec json_codec = {
    .name = "json",
    .title = "JSON",
    .media_type = "application/json",
    .holds = {IMAGE_MAX_SIDE, SIZE_MAX, .alpha = true},
    .is_record = true,
    .write_bytes = write_bytes,
    .write = write,
    .animation = &frames,
};
