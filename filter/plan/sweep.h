/* The arithmetic of PRIMITIVE_SWEEP, compiled as it stands for the host and the device.
 *
 * Each pixel becomes the mean of a streak through it: part of a ray from the centre for a zoom, or
 * of a circle round it for a spin. Pixels on the same ray or circle share samples, so the picture
 * is sampled once along *tracks*, which are rays or circles under a pixel apart, and each track
 * keeps its running sums. A streak of any length is then the difference of two of those, on the
 * tracks either side of the pixel. The sums are integers, so they may be added in any order.
 *
 * Tracks are grouped into *patches*, which are small enough to stay in a cache: one for each band
 * (a wedge or a ring) in each quadrant round the centre. Angles are in turns, from the x axis
 * toward the y axis, and each quadrant is mirrored so that its own run from 0 to 1/4.
 *
 * A streak of under SWEEP_SHORT pixels is sampled directly instead, since going by way of tracks
 * would soften what should stay sharp. */
#pragma once

#include "filter/plan/arithmetic.h"
#include "filter/plan/pixel_vector.h"

enum {
    SWEEP_SHORT = 3,
    SWEEP_BAND_PIXELS = 31, /* The most that a band is wide. */
    SWEEP_MAX_TRACKS = 48,  /* In a patch. */
    QUADRANTS = 4,          /* Bit 0 of a quadrant's number means left, and bit 1 above. */
};

/* Evenly spaced radii or angles. */
struct sweep_axis {
    int count;
    float first, step, per_step;
};

/* Sample i of track t lies at `along` i + 1/2 and `across` t. The patch's sums are a row for each
 * sample and one more: entry [i * across.count + t] is the sum of that track's first i samples. */
struct sweep_patch {
    struct sweep_axis along, across; /* With counts of 0 if no pixel needs it. */
    struct rect bounds;              /* Of its pixels. */
    size_t first_sum;                /* How many sums the patches before it have. */
    /* Its band's tracks are whole circles, which the first quadrant's patch holds for all four. */
    bool circles;
    /* For each channel: what makes a sample an integer, as large as the longest streak's sum
     * allows, and what undoes that. */
    pixel_floats scales, units;
};

SHARED_INLINE size_t patch_sum_count(const struct sweep_patch *patch)
{
    return (size_t)(patch->along.count + 1) * (size_t)patch->across.count;
}

/* floorf(), which SSE2 lacks. */
SHARED_INLINE int round_down(float value)
{
    const int cut = (int)value;
    return cut - (value < (float)cut);
}

struct point {
    float x, y;
};

/* The cosine and the sine. Those of the host and the device differ in their last bits, so these
 * are Taylor series, about the nearest quarter turn. */
SHARED_INLINE struct point direction_of(float turns)
{
    const int quarters = round_down(4 * turns + 0.5F);
    const float a = (turns - 0.25F * (float)quarters) * (float)(2 * M_PI), s = a * a;
    const float cosine =
        1 + s * (-1.0F / 2 + s * (1.0F / 24 + s * (-1.0F / 720 + s * (1.0F / 40320))));
    const float sine = a + a * s * (-1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040)));
    const float x = quarters & 1 ? -sine : cosine, y = quarters & 1 ? cosine : sine;
    const struct point direction = {quarters & 2 ? -x : x, quarters & 2 ? -y : y};
    return direction;
}

/* atan2() of two numbers that are not negative, likewise, about the nearest eighth of a turn. */
SHARED_INLINE float turns_of(float x, float y)
{
    /* The addend changes only a zero, which would be divided by. */
    const float low = MIN(x, y), high = MAX(x, y) + 1e-20F;
    const float eighths = (float)(low > 0.4142F * high);
    const float t = (low - eighths * high) / (high + eighths * low), s = t * t;
    const float tail = 1.0F / 5 + s * (-1.0F / 7 + s * (1.0F / 9 + s * (-1.0F / 11)));
    const float turns = (t + t * s * (-1.0F / 3 + s * tail)) * (float)(0.5 / M_PI) + eighths / 8;
    return y > x ? 0.25F - turns : turns;
}

SHARED_INLINE float sample_position(const struct sweep_patch *patch, int i)
{
    return patch->along.first + ((float)i + 0.5F) * patch->along.step;
}

SHARED_INLINE float track_position(const struct sweep_patch *patch, int track)
{
    return patch->across.first + (float)track * patch->across.step;
}

/* Where a sample lies in the source. Of its two positions, one is the radius, and `direction` is
 * that of the other. */
SHARED_INLINE struct point sweep_place(const struct sweep *sweep, int quadrant, float radius,
                                       struct point direction)
{
    const struct point place = {sweep->centre_x + (quadrant & 1 ? -radius : radius) * direction.x,
                                sweep->centre_y + (quadrant & 2 ? -radius : radius) * direction.y};
    return place;
}

/* `corners` are load_pixel() of the four pixels round a place, in reading order. */
SHARED_INLINE pixel_floats bilinear(const pixel_floats corners[4], float right, float down)
{
    const pixel_floats upper = corners[0] + (corners[1] - corners[0]) * right;
    const pixel_floats lower = corners[2] + (corners[3] - corners[2]) * right;
    return upper + (lower - upper) * down;
}

/* What a sample adds to its track. Running sums may wrap round, but no streak's sum does. */
SHARED_INLINE pixel_words sweep_term(pixel_floats sample, pixel_floats scales)
{
    return words_of_floats(sample * scales + 0.5F);
}

/* Where a target pixel lies. */
struct polar {
    float radius, turns;
    int quadrant, band;
};

SHARED_INLINE struct polar sweep_polar(const struct sweep *sweep, int x, int y)
{
    const float dx = (float)x - sweep->centre_x, dy = (float)y - sweep->centre_y;
    const float radius = sqrtf(dx * dx + dy * dy), turns = turns_of(fabsf(dx), fabsf(dy));
    const int band = (int)((sweep->spins ? radius : turns) * sweep->per_band);
    const struct polar polar = {radius, turns, (dx < 0) + 2 * (dy < 0),
                                MIN(band, sweep->band_count - 1)};
    return polar;
}

/* Holds all pixels with short streaks. */
SHARED_INLINE struct rect sweep_short_bounds(const struct sweep *sweep)
{
    const int reach = (int)sweep->short_radius + 2;
    const struct rect bounds = {(int)sweep->centre_x - reach, (int)sweep->centre_y - reach,
                                2 * reach + 1, 2 * reach + 1};
    return bounds;
}

/* A short streak is the sum of bilinear() at SWEEP_TAPS of these, in order, over their number. */
SHARED_INLINE struct point sweep_tap_place(const struct sweep *sweep, int tap, int x, int y)
{
    const float dx = (float)x - sweep->centre_x, dy = (float)y - sweep->centre_y;
    const float outward = sweep->taps[tap].outward, sideways = sweep->taps[tap].sideways;
    const struct point place = {(float)x + (dx * outward - dy * sideways),
                                (float)y + (dy * outward + dx * sideways)};
    return place;
}

/* A pixel's streak in its patch, where each position is an index and a share of the next step. */
struct sweep_reading {
    int track, start, end;
    int laps; /* How often the streak passes the start of a circle. */
    float track_share, start_share, end_share, per_length;
};

SHARED_INLINE struct sweep_reading sweep_read(const struct sweep *sweep,
                                              const struct sweep_patch *patch, struct polar polar)
{
    /* A whole circle is in the first quadrant's frame, so the mirroring is undone. */
    const int mirrors = polar.quadrant * patch->circles;
    const float in_half = mirrors & 1 ? 0.5F - polar.turns : polar.turns;
    const float turns = mirrors & 2 ? 1 - in_half : in_half;
    const float along = sweep->spins ? turns : polar.radius;
    const float across =
        ((sweep->spins ? polar.radius : turns) - patch->across.first) * patch->across.per_step;
    const float start =
        (along * sweep->keep - sweep->half_arc - patch->along.first) * patch->along.per_step;
    const float end = (along + sweep->half_arc - patch->along.first) * patch->along.per_step;

    const int count = patch->along.count, first = round_down(start), last = round_down(end);
    const int laps_before = (first >= count) - (first < 0), laps_after = last >= count;
    struct sweep_reading reading;
    reading.track = MIN(MAX((int)across, 0), patch->across.count - 2);
    reading.start = first - laps_before * count;
    reading.end = last - laps_after * count;
    reading.laps = laps_after - laps_before;
    reading.track_share = across - (float)reading.track;
    reading.start_share = start - (float)first;
    reading.end_share = end - (float)last;
    reading.per_length = 1 / (end - start);
    return reading;
}

/* `sums` points to one track's entry in the patch's first row. */
SHARED_INLINE pixel_floats sweep_track_sum(const pixel_words *sums, const struct sweep_patch *patch,
                                           struct sweep_reading reading)
{
    const ptrdiff_t tracks = patch->across.count;
    const pixel_words *start = sums + reading.start * tracks, *end = sums + reading.end * tracks;
    pixel_words whole = *end - *start;
    if (reading.laps)
        whole = whole + sums[patch->along.count * tracks] * (uint32_t)reading.laps;
    return floats_of_words(whole) + floats_of_words(end[tracks] - *end) * reading.end_share -
           floats_of_words(start[tracks] - *start) * reading.start_share;
}

/* The sums that store_pixel() takes. */
SHARED_INLINE pixel_floats sweep_mean(const pixel_words *sums, const struct sweep_patch *patch,
                                      struct sweep_reading reading)
{
    const pixel_floats first = sweep_track_sum(sums + reading.track, patch, reading);
    const pixel_floats next = sweep_track_sum(sums + reading.track + 1, patch, reading);
    return (first + (next - first) * reading.track_share) * (patch->units * reading.per_length);
}
