#include "tests/unit/jpeg_scripts.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SCANS = 64, NOT_SENT = -1 };

/* The scans for some coefficients, which must come in order. */
struct series {
    jpeg_scan_info scan;
    int shift;
};

static int add_dc_series(struct series *all, int components)
{
    int count = 0;
    for (int c = 0; c < components; count++) {
        all[count] =
            (struct series){{.comps_in_scan = random_between(1, components - c)}, NOT_SENT};
        for (int i = 0; i < all[count].scan.comps_in_scan; i++)
            all[count].scan.component_index[i] = c++;
    }
    return count;
}

static int add_ac_series(struct series *all, int component)
{
    int count = 0;
    for (int first = 1; first < 64; count++) {
        const int more = random_between(0, 4) * random_between(0, 20);
        const int last = count == 2 ? 63 : MIN(first + more, 63);
        all[count] = (struct series){{1, {component}, first, last, 0, 0}, NOT_SENT};
        first = last + 1;
    }
    return count;
}

static jpeg_scan_info next_scan(struct series *series)
{
    series->scan.Ah = MAX(series->shift, 0);
    series->shift = series->shift == NOT_SENT ? random_between(0, 3) : series->shift - 1;
    series->scan.Al = series->shift;
    return series->scan;
}

struct buffer libjpeg_write_progressive(const struct image *image, struct jpeg_recipe recipe)
{
    jpeg_scan_info script[MAX_SCANS];
    struct series all[12];
    int count = add_dc_series(all, image->shape.channels), scans = 0;
    while (scans < count) {
        script[scans] = next_scan(&all[scans]);
        scans++;
    }
    for (int c = 0; c < image->shape.channels; c++)
        count += add_ac_series(all + count, c);
    while (count > 0) {
        struct series *chosen = &all[random_between(0, count - 1)];
        if (chosen->shift == 0)
            *chosen = all[--count];
        else
            script[scans++] = next_scan(chosen);
    }
    recipe.script = script;
    recipe.scans = scans;
    return libjpeg_write(image, recipe);
}

struct buffer altered_copy(struct buffer file)
{
    const struct buffer copy = {memcpy(malloc(file.size), file.data, file.size), file.size};
    for (int count = random_between(0, 1) ? 1 : random_between(2, 3); count > 0; count--) {
        uint8_t *byte = &copy.data[random_between(2, (int)file.size - 1)];
        *byte ^=
            (uint8_t)(random_between(0, 1) ? 1 << random_between(0, 7) : random_between(1, 255));
    }
    return copy;
}
