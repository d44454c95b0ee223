#include "codec/gif/screen.h"

#include <stdlib.h>
#include <string.h>

#include "codec/gif/palette.h"

enum {
    LEAST_OPAQUE = 128,
    /* Where a step's effect is only approximate, a change this small is not worth drawing again. */
    MOST_IGNORED_LEVELS = 3,
};

static size_t plane_bytes(struct shape shape, size_t item_bytes)
{
    return round_up(shape_pixels(shape) * item_bytes, 64);
}

static size_t columns_bytes(struct shape shape)
{
    return round_up((size_t)shape.width * sizeof(uint16_t), 64);
}

size_t gif_screen_bytes(struct shape shape, bool animated)
{
    return plane_bytes(shape, sizeof(uint32_t)) * (animated ? 3 : 1) +
           plane_bytes(shape, sizeof(uint16_t)) + columns_bytes(shape) +
           round_up(gif_palette_bytes(shape), 64) +
           (animated ? round_up(shape_bytes((struct shape){shape.width, shape.height, 1, 8}), 64)
                     : 0);
}

static void *take(uint8_t **memory, size_t bytes)
{
    *memory += bytes;
    return *memory - bytes;
}

void gif_screen_open(struct gif_screen *screen, struct shape shape, bool animated, uint8_t *memory)
{
    const size_t colour_bytes = plane_bytes(shape, sizeof(uint32_t));
    *screen = (struct gif_screen){.patch.screen_width = shape.width, .is_blank = true};
    screen->patch.colours = take(&memory, colour_bytes);
    screen->patch.codes = take(&memory, plane_bytes(shape, sizeof(uint16_t)));
    screen->patch.columns = take(&memory, columns_bytes(shape));
    screen->scratch = take(&memory, round_up(gif_palette_bytes(shape), 64));
    if (animated) {
        screen->shown = memset(take(&memory, colour_bytes), 0, colour_bytes);
        screen->meant = memset(take(&memory, colour_bytes), 0, colour_bytes);
        screen->marks = memory;
    }
}

/* Either may be empty. */
static struct rect joined(struct rect a, struct rect b)
{
    return rect_is_empty(a) ? b : rect_is_empty(b) ? a : rect_hull(a, b);
}

bool gif_screen_take(struct gif_screen *screen, const struct image *frame, struct rect changed,
                     const struct image *marks, struct work *work)
{
    struct gif_patch *patch = &screen->patch;
    patch->place = changed;
    for (int y = 0; y < changed.height; y++) {
        if (!work_continue(work))
            return false;
        uint32_t *row = patch->colours + gif_patch_row(patch, y);
        colours_of_row(frame, changed.x, changed.y + y, changed.width, row);
        for (int x = 0; shape_has_alpha(frame->shape) && x < changed.width; x++)
            row[x] = colour_level(row[x], 3) < LEAST_OPAQUE
                         ? GIF_CLEAR
                         : row[x] | colour_from(0, 0, 0, UINT8_MAX);
    }
    screen->stale = joined(screen->stale, changed);
    /* An animation's frame is written after its marks have gone. */
    patch->marks = *marks;
    if (screen->marks && marks->pixels)
        patch->marks.pixels = memcpy(screen->marks, marks->pixels, shape_bytes(marks->shape));
    return true;
}

/* The bounds of the pixels that are opaque now, and clear in the next frame. */
static struct rect place_to_clear(const struct gif_patch *patch, const struct image *next,
                                  struct rect changed, struct work *work)
{
    const size_t channels = (size_t)next->shape.channels;
    struct rect place = {0};
    for (int y = changed.y; y < changed.y + changed.height && work_continue(work); y++) {
        const uint32_t *now = patch->colours + (size_t)y * (size_t)patch->screen_width;
        const uint8_t *alphas = image_row(next, y) + channels - 1;
        int first = INT32_MAX, last = -1;
        for (int x = changed.x; x < changed.x + changed.width; x++)
            if (now[x] != GIF_CLEAR && alphas[(size_t)x * channels] < LEAST_OPAQUE) {
                first = MIN(first, x);
                last = x;
            }
        if (last >= 0)
            place = joined(place, (struct rect){first, y, last - first + 1, 1});
    }
    return place;
}

static bool is_close(uint32_t a, uint32_t b)
{
    for (int c = 0; c < 4; c++)
        if (abs(colour_level(a, c) - colour_level(b, c)) > MOST_IGNORED_LEVELS)
            return false;
    return true;
}

/* Which pixels to draw, of those that the screen does not show exactly. */
enum choice {
    ALL,
    UNMARKED_AND_CHANGED, /* Those that no step marked, and any that have changed enough. */
    CHANGED,              /* Only those that have changed since they were drawn. */
};

static void choose_in_row(const struct gif_screen *screen, int y, enum choice choice)
{
    const struct gif_patch *patch = &screen->patch;
    const size_t start = gif_patch_row(patch, y);
    const int width = patch->place.width;
    const uint32_t *colours = patch->colours + start;
    uint16_t *codes = patch->codes + start;
    if (screen->is_blank) {
        for (int x = 0; x < width; x++)
            codes[x] = colours[x] == GIF_CLEAR ? GIF_LEAVE : GIF_DRAW;
        return;
    }
    const uint32_t *shown = screen->shown + start, *meant = screen->meant + start;
    for (int x = 0; x < width; x++)
        codes[x] = colours[x] == shown[x] ? GIF_EITHER : GIF_DRAW;
    const uint8_t *marks = gif_patch_marks(patch, y);
    for (int x = 0; choice == CHANGED && x < width; x++) {
        const uint16_t if_drawn = colours[x] == meant[x] ? GIF_LEAVE : GIF_DRAW;
        codes[x] = codes[x] == GIF_DRAW ? if_drawn : codes[x];
    }
    for (int x = 0; choice != ALL && marks && x < width; x++)
        if (marks[x] && codes[x] == GIF_DRAW && is_close(colours[x], meant[x]))
            codes[x] = GIF_LEAVE;
}

/* Sets the codes within `area`, and makes the patch's place the bounds of `least` and of the pixels
 * to be drawn. */
static void choose_pixels(struct gif_screen *screen, struct rect area, struct rect least,
                          enum choice choice, struct work *work)
{
    struct gif_patch *patch = &screen->patch;
    struct rect bounds = least;
    patch->place = area;
    patch->drawn = 0;
    for (int y = 0; y < area.height && work_continue(work); y++) {
        choose_in_row(screen, y, choice);
        const uint16_t *codes = patch->codes + gif_patch_row(patch, y);
        int count = 0, first = 0, end = area.width;
        for (int x = 0; x < area.width; x++)
            count += codes[x] == GIF_DRAW;
        if (count == 0)
            continue;
        while (codes[first] != GIF_DRAW)
            first++;
        while (codes[end - 1] != GIF_DRAW)
            end--;
        patch->drawn += (size_t)count;
        bounds = joined(bounds, (struct rect){area.x + first, area.y + y, end - first, 1});
    }
    /* A frame that changes nothing is kept too, as one pixel. */
    patch->place = rect_is_empty(bounds) ? (struct rect){area.x, area.y, 1, 1} : bounds;
}

bool gif_screen_plan(struct gif_screen *screen, const struct image *next, struct rect changed,
                     struct work *work)
{
    struct gif_patch *patch = &screen->patch;
    const struct rect cleared = next && shape_has_alpha(next->shape)
                                    ? place_to_clear(patch, next, changed, work)
                                    : (struct rect){0};
    const struct rect area = joined(screen->stale, cleared);
    const struct rect least = screen->is_blank ? area : cleared;
    patch->clears = !rect_is_empty(cleared);
    choose_pixels(screen, area, least, ALL, work);
    if (gif_palette_exact(patch, work)) {
        screen->stale = (struct rect){0};
        return true;
    }
    struct kept_colours kept;
    const bool keeps = gif_palette_find_unmarked(patch, &kept, work);
    if (!screen->is_blank) {
        screen->stale = patch->place;
        choose_pixels(screen, area, least, keeps ? UNMARKED_AND_CHANGED : CHANGED, work);
        if (gif_palette_exact(patch, work))
            return true;
    }
    return gif_palette_approximate(patch, &kept, screen->scratch, work);
}

bool gif_screen_show(struct gif_screen *screen, struct work *work)
{
    const struct gif_patch *patch = &screen->patch;
    const size_t width = (size_t)patch->place.width;
    for (int y = 0; y < patch->place.height; y++) {
        if (!work_continue(work))
            return false;
        const size_t start = gif_patch_row(patch, y);
        const uint32_t *colours = patch->colours + start;
        const uint16_t *codes = patch->codes + start;
        uint32_t *shown = screen->shown + start, *meant = screen->meant + start;
        if (patch->clears) {
            memset(shown, 0, width * sizeof *shown);
            memset(meant, 0, width * sizeof *meant);
            continue;
        }
        for (int i = 0, count = gif_patch_list(patch, y, GIF_DRAW); i < count; i++) {
            const int x = patch->columns[i];
            shown[x] = patch->palette.colours[codes[x]];
            meant[x] = colours[x];
        }
    }
    if (patch->clears)
        screen->stale = joined(screen->stale, patch->place);
    screen->is_blank = false;
    return true;
}
