/* Writes patches as a GIF's blocks. The file's head comes last, since the palette in it gathers the
 * colours of every patch that it has room for. */
#include "codec/gif/encode.h"

#include <string.h>

#include "codec/byte_order.h"
#include "codec/gif/lzw_write.h"
#include "codec/gif/screen.h"

static const char LOOP_BLOCK[] = "!\xff\x0bNETSCAPE2.0\3\1";

enum {
    TABLE_BYTES = 3 * COLOUR_SET_MAX,
    MOST_HEAD_BYTES = 13 + TABLE_BYTES + sizeof LOOP_BLOCK + 2,
    MOST_PATCH_HEAD_BYTES = 8 + 10 + TABLE_BYTES,
    HAS_TABLE = 0x80,
    LEAST_DELAY = 2, /* In hundredths of a second. Browsers slow down anything quicker. */
};

/* The screen's memory and `trial` follow it in one block. */
struct gif_writer {
    struct gif_screen screen;
    struct colour_set shared; /* The file's own palette. */
    int shared_size;          /* Its entries in use, transparent ones included. */
    bool may_be_clear;
    uint8_t *trial;  /* Room for a second way of compressing a patch. */
    int delay_ms;    /* Of the frame in hand. */
    int64_t owed_ms; /* What rounding has taken from the delays so far. */
};

static size_t state_bytes(struct shape shape, bool animated)
{
    return round_up(sizeof(struct gif_writer), 64) + gif_screen_bytes(shape, animated) +
           (animated ? lzw_write_bound(shape_pixels(shape)) : 0);
}

static struct gif_writer *create_state(struct shape shape, bool animated)
{
    struct gif_writer *gif = memory_alloc(state_bytes(shape, animated));
    if (!gif)
        return NULL;
    uint8_t *rest = (uint8_t *)gif + round_up(sizeof *gif, 64);
    *gif = (struct gif_writer){.may_be_clear = animated && shape_has_alpha(shape),
                               .trial = rest + gif_screen_bytes(shape, animated)};
    gif_screen_open(&gif->screen, shape, animated, rest);
    return gif;
}

/* Of a table that has room for so many entries. */
static int table_bits(int entries)
{
    int bits = 1;
    while (1 << bits < entries)
        bits++;
    return bits;
}

static uint8_t *put_table(const struct colour_set *palette, int bits, uint8_t *out)
{
    for (int i = 0; i < 1 << bits; i++, out += 3)
        store_le24(out, i < palette->count ? palette->colours[i] & 0xffffff : 0);
    return out;
}

/* Where a patch's colours are in the table that it uses. */
struct entries {
    bool are_shared;
    uint8_t of_colour[COLOUR_SET_MAX];
    int transparent; /* Or NO_COLOUR. */
    int end;         /* After the last that is used. */
};

static struct entries choose_entries(struct gif_writer *gif)
{
    const struct gif_patch *patch = &gif->screen.patch;
    const struct colour_set *palette = &patch->palette;
    int lacking = 0;
    for (int i = 0; i < palette->count; i++)
        lacking += colour_set_find(&gif->shared, palette->colours[i]) == NO_COLOUR;
    struct entries entries = {.are_shared = gif->shared.count + lacking <= COLOUR_SET_MAX,
                              .transparent = NO_COLOUR};
    bool used[COLOUR_SET_MAX] = {false};
    for (int i = 0; i < palette->count; i++) {
        const int entry =
            entries.are_shared ? colour_set_add(&gif->shared, palette->colours[i]) : i;
        entries.of_colour[i] = (uint8_t)entry;
        entries.end = MAX(entries.end, entry + 1);
        used[entry] = true;
    }
    /* Some readers give an animation alpha only if its first frame names a transparent entry. */
    const bool *spare = memchr(used, false, sizeof used);
    if (spare && (patch->has_leave || patch->has_either || gif->may_be_clear))
        entries.transparent = (int)(spare - used);
    entries.end = MAX(entries.end, entries.transparent + 1);
    if (entries.are_shared)
        gif->shared_size = MAX(gif->shared_size, entries.end);
    return entries;
}

/* Codes from `first_transparent` on stand for transparency. */
static struct lzw_alphabet alphabet_of(const struct entries *entries, int first_transparent)
{
    struct lzw_alphabet alphabet = {.bits = MAX(table_bits(entries->end), 2)};
    for (int code = 0; code < GIF_CODES; code++)
        alphabet.values[code] = code >= first_transparent
                                    ? (uint8_t)entries->transparent
                                    : entries->of_colour[code % COLOUR_SET_MAX];
    return alphabet;
}

/* The way that is clearly the smaller on a sample of rows, or NULL. Only a large patch that changes
 * all over, as video does, is judged so. */
static const struct lzw_alphabet *clear_winner(const struct gif_writer *gif,
                                               const struct lzw_alphabet *drawing,
                                               const struct lzw_alphabet *leaving,
                                               struct work *work)
{
    enum { ROW_STEP = 11, LEAST_ROWS = 8 * ROW_STEP, LEAST_PIXELS = 1 << 15 };
    struct gif_patch sample = gif->screen.patch;
    const struct rect place = sample.place;
    const size_t pixels = (size_t)place.width * (size_t)place.height;
    if (place.height < LEAST_ROWS || pixels < LEAST_PIXELS || sample.drawn < pixels / 8)
        return NULL;
    sample.codes += gif_patch_row(&sample, ROW_STEP / 2);
    sample.screen_width *= ROW_STEP;
    sample.place = (struct rect){0, 0, place.width, place.height / ROW_STEP};
    const double drawn = (double)lzw_write(&sample, drawing, gif->trial, SIZE_MAX, work);
    const double left = (double)lzw_write(&sample, leaving, gif->trial, SIZE_MAX, work);
    /* Drawing gains more from the likeness of neighbouring rows, which the sample lacks. So it does
     * up to a tenth better on the whole patch than here. */
    return drawn < 0.995 * left ? drawing : drawn > 1.12 * left ? leaving : NULL;
}

/* There are two ways with the pixels that the screen shows already. Transparency wins where changes
 * are few, and drawing them again where the picture has moved. In doubt, both are tried. */
static size_t put_pixels(const struct gif_writer *gif, const struct entries *entries, uint8_t *out,
                         struct work *work)
{
    const struct gif_patch *patch = &gif->screen.patch;
    const struct lzw_alphabet drawing = alphabet_of(entries, GIF_LEAVE);
    if (!patch->has_either || entries->transparent == NO_COLOUR)
        return lzw_write(patch, &drawing, out, SIZE_MAX, work);
    const struct lzw_alphabet leaving = alphabet_of(entries, GIF_EITHER);
    const struct lzw_alphabet *winner = clear_winner(gif, &drawing, &leaving, work);
    if (winner)
        return lzw_write(patch, winner, out, SIZE_MAX, work);
    const size_t size = lzw_write(patch, &leaving, out, SIZE_MAX, work);
    const size_t smaller = lzw_write(patch, &drawing, gif->trial, size, work);
    memcpy(out, gif->trial, smaller);
    return smaller ? smaller : size;
}

static uint8_t *put_control(const struct gif_patch *patch, int transparent, unsigned delay,
                            uint8_t *out)
{
    enum { KEEP = 1 << 2, CLEAR = 2 << 2 };
    out = mempcpy(out, "!\xf9\4", 3);
    out[0] = (uint8_t)((patch->clears ? CLEAR : KEEP) | (transparent != NO_COLOUR));
    store_le16(out + 1, delay);
    out[3] = (uint8_t)MAX(transparent, 0);
    out[4] = 0;
    return out + 5;
}

/* With room for the head before it, and the trailer after it. */
static size_t patch_bound(struct rect place)
{
    return MOST_HEAD_BYTES + MOST_PATCH_HEAD_BYTES +
           lzw_write_bound((size_t)place.width * (size_t)place.height) + 1;
}

/* False if the work was stopped. */
static bool put_patch(struct gif_writer *gif, unsigned delay, struct buffer *file,
                      struct work *work)
{
    const struct gif_patch *patch = &gif->screen.patch;
    const struct entries entries = choose_entries(gif);
    uint8_t *out = file->data + MAX(file->size, MOST_HEAD_BYTES);
    if (delay > 0 || entries.transparent != NO_COLOUR)
        out = put_control(patch, entries.transparent, delay, out);
    *out++ = ',';
    const int numbers[] = {patch->place.x, patch->place.y, patch->place.width, patch->place.height};
    for (size_t i = 0; i < COUNT_OF(numbers); i++, out += 2)
        store_le16(out, (uint32_t)numbers[i]);
    const int bits = table_bits(entries.end);
    *out++ = entries.are_shared ? 0 : (uint8_t)(HAS_TABLE | (bits - 1));
    if (!entries.are_shared)
        out = put_table(&patch->palette, bits, out);
    const size_t size = put_pixels(gif, &entries, out, work);
    file->size = (size_t)(out - file->data) + size;
    return size > 0;
}

static void finish(const struct gif_writer *gif, struct shape shape, uint32_t plays,
                   struct buffer *file)
{
    enum { EIGHT_BIT_LEVELS = 0x70 };
    const int bits = table_bits(gif->shared_size);
    uint8_t *out = mempcpy(file->data, "GIF89a", 6);
    store_le16(out, (uint32_t)shape.width);
    store_le16(out + 2, (uint32_t)shape.height);
    store_le24(out + 4, HAS_TABLE | EIGHT_BIT_LEVELS | (uint32_t)(bits - 1));
    out = put_table(&gif->shared, bits, out + 7);
    /* The block counts the plays after the first, and 0 means for ever. */
    if (plays != 1) {
        out = mempcpy(out, LOOP_BLOCK, sizeof LOOP_BLOCK - 1);
        store_le24(out, plays ? MIN(plays - 1, (uint32_t)UINT16_MAX) : 0);
        out += 3;
    }
    const size_t patch_bytes = file->size - MOST_HEAD_BYTES;
    out = (uint8_t *)memmove(out, file->data + MOST_HEAD_BYTES, patch_bytes) + patch_bytes;
    *out++ = ';';
    file->size = (size_t)(out - file->data);
}

size_t gif_write_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    return state_bytes(writer->shape, false) + patch_bound(shape_rect(writer->shape));
}

bool gif_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error)
{
    const struct rect whole = shape_rect(frame->shape);
    struct gif_writer *gif = create_state(frame->shape, false);
    struct buffer file = {memory_alloc_sparse(patch_bound(whole)), 0};
    const bool allocated = gif && file.data;
    const bool written =
        allocated && gif_screen_take(&gif->screen, frame, whole, &writer->marks, work) &&
        gif_screen_plan(&gif->screen, NULL, whole, work) && put_patch(gif, 0, &file, work);
    if (written) {
        finish(gif, frame->shape, 1, &file);
        writer->file = file;
    } else {
        memory_free(file.data);
    }
    memory_free(gif);
    return written || (allocated ? fail_stopped(error) : fail_out_of_memory(error));
}

/* In hundredths of a second. Rounding errors are passed on, so that they do not add up. */
static unsigned take_delay(struct gif_writer *gif)
{
    const int64_t due = gif->delay_ms + gif->owed_ms;
    const int64_t delay = CLAMP((due + 5) / 10, LEAST_DELAY, UINT16_MAX);
    gif->owed_ms = CLAMP(due - 10 * delay, -5, 5);
    return (unsigned)delay;
}

static bool write_frame_in_hand(struct animation_encoder *encoder, const struct image *next,
                                struct work *work, struct error *error)
{
    struct gif_writer *gif = encoder->state;
    struct gif_screen *screen = &gif->screen;
    return (gif_screen_plan(screen, next, encoder->place, work) || fail_stopped(error)) &&
           animation_encoder_make_room(encoder, patch_bound(screen->patch.place), work, error) &&
           ((put_patch(gif, take_delay(gif), &encoder->file, work) &&
             gif_screen_show(screen, work)) ||
            fail_stopped(error));
}

/* A frame is written when the next one comes, since that decides what it has to clear. */
static bool add_frame(struct animation_encoder *encoder, const struct image *frame, int delay_ms,
                      struct work *work, struct error *error)
{
    if (!encoder->state)
        encoder->state = create_state(frame->shape, true);
    struct gif_writer *gif = encoder->state;
    if (!gif)
        return fail_out_of_memory(error);
    if (!animation_encoder_begin(encoder, frame, error) ||
        (encoder->written > 0 && !write_frame_in_hand(encoder, frame, work, error)))
        return false;
    gif->delay_ms = delay_ms;
    if (!gif_screen_take(&gif->screen, frame, encoder->place, &encoder->writer->marks, work))
        return fail_stopped(error);
    if (encoder->written + 1 < encoder->frames)
        return true;
    if (!write_frame_in_hand(encoder, NULL, work, error))
        return false;
    finish(gif, frame->shape, encoder->plays, &encoder->file);
    return true;
}

static size_t animation_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    return 2 * shape_bytes(writer->shape) + state_bytes(writer->shape, true);
}

const struct animation_container gif_container = {.bytes = animation_bytes, .add = add_frame};
