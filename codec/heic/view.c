#include "codec/heic/view.h"

#include <math.h>

struct view view_whole(int width, int height)
{
    return (struct view){width, height, .right = {1, 0}, .down = {0, 1}};
}

static void move_corner(struct view *view, int right, int down)
{
    view->corner = view_source(*view, right, down);
}

struct rect view_rect(struct view view)
{
    const struct rect first = {view.corner.x, view.corner.y, 1, 1};
    move_corner(&view, view.width - 1, view.height - 1);
    return rect_hull(first, (struct rect){view.corner.x, view.corner.y, 1, 1});
}

static struct rect place_of_pixel(struct view view, int x, int y)
{
    x -= view.corner.x;
    y -= view.corner.y;
    return (struct rect){x * view.right.x + y * view.right.y, x * view.down.x + y * view.down.y, 1,
                         1};
}

struct rect view_place(struct view view, struct rect stored)
{
    return rect_hull(
        place_of_pixel(view, stored.x, stored.y),
        place_of_pixel(view, stored.x + stored.width - 1, stored.y + stored.height - 1));
}

static struct offset reversed(struct offset offset)
{
    return (struct offset){-offset.x, -offset.y};
}

/* Along one axis of `whole` pixels. False unless some of them are left. */
static bool crop_axis(int whole, const uint32_t *size, const uint32_t *shift, int *start, int *kept)
{
    if (size[1] == 0 || shift[1] == 0)
        return false;
    const double length = (double)size[0] / size[1];
    const double first = floor((whole - length) / 2 + (double)(int32_t)shift[0] / shift[1]);
    *start = (int)CLAMP(first, 0, whole);
    *kept = (int)CLAMP(first + round(length), 0, whole) - *start;
    return *kept > 0;
}

void view_crop(struct view *view, const uint32_t aperture[8])
{
    int left, top, width, height;
    if (!crop_axis(view->width, aperture, aperture + 4, &left, &width) ||
        !crop_axis(view->height, aperture + 2, aperture + 6, &top, &height))
        return;
    move_corner(view, left, top);
    view->width = width;
    view->height = height;
}

void view_turn(struct view *view, unsigned anticlockwise_quarters)
{
    for (unsigned i = 0; i < anticlockwise_quarters % 4; i++) {
        move_corner(view, view->width - 1, 0);
        *view = (struct view){.width = view->height,
                              .height = view->width,
                              .corner = view->corner,
                              .right = view->down,
                              .down = reversed(view->right)};
    }
}

void view_mirror(struct view *view, bool sideways)
{
    if (sideways) {
        move_corner(view, view->width - 1, 0);
        view->right = reversed(view->right);
    } else {
        move_corner(view, 0, view->height - 1);
        view->down = reversed(view->down);
    }
}
