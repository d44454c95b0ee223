/* Answers HELPER_CARRY: reads a file's metadata once, and writes each result's afresh. */
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/metadata/findings.h"
#include "codec/helper/program/task.h"

static void add_refused(struct helper_carried *carried, const char *name)
{
    const size_t used = strlen(carried->refused);
    snprintf(carried->refused + used, sizeof carried->refused - used, "%s%s", used ? ", " : "",
             name);
}

/* Leaves out the losses that cannot matter to this order: only XMP describes a panorama. */
static void report_losses(const struct findings *findings, const struct metadata_order *order,
                          struct helper_carried *carried)
{
    carried->losses |= findings->losses & (order->groups ? HELPER_LOST_XMP : 0);
    if (order->groups & ~(1U << METADATA_PANORAMA))
        carried->losses |= findings->losses & (HELPER_LOST_EXIF | HELPER_LOST_IIM);
    for (int i = 0; i < EXIF_TAG_COUNT; i++)
        if (findings->exif[i].state == VALUE_REFUSED && is_ordered(order, exif_tags[i].group))
            add_refused(carried, exif_tags[i].name);
    for (int i = 0; i < XMP_PROPERTY_COUNT; i++)
        if (findings->xmp[i].state == VALUE_REFUSED && is_ordered(order, xmp_properties[i].group))
            add_refused(carried, xmp_properties[i].name);
}

static bool send_blocks(const struct findings *findings, const struct metadata_order *order,
                        struct helper_carried *carried)
{
    char *blocks = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&blocks, &size);
    if (!out)
        return false;
    bool ok = exif_write(out, findings->exif, order) && fflush(out) == 0;
    carried->exif_bytes = (uint32_t)size;
    ok = ok && xmp_write(out, findings->xmp, order);
    ok = fclose(out) == 0 && ok;
    if (ok) {
        carried->xmp_bytes = (uint32_t)size - carried->exif_bytes;
        channel_write(carried, sizeof *carried);
        channel_write(blocks, size);
    }
    free(blocks);
    return ok;
}

static bool answer(struct findings *findings, struct metadata_order order)
{
    struct helper_carried carried = {0};
    struct xmp_value geometry[GPANO_GEOMETRY_COUNT];
    memcpy(geometry, findings->xmp, sizeof geometry);
    if (is_ordered(&order, METADATA_PANORAMA))
        carried.losses = panorama_follow(findings->xmp, &order);
    if (carried.losses)
        order.groups &= ~(1U << METADATA_PANORAMA);
    report_losses(findings, &order, &carried);
    const bool sent = send_blocks(findings, &order, &carried);
    memcpy(findings->xmp, geometry, sizeof geometry);
    return sent;
}

bool metadata_answer(const struct helper_request *request, struct error *error)
{
    struct buffer file;
    if (!task_load(request, &file, error))
        return false;
    struct findings *findings = calloc(1, sizeof *findings);
    bool ok = findings != NULL;
    if (ok)
        find_in_file(findings, (struct bytes){file.data, file.size}, request->place);
    for (int i = 0; ok && i < request->order_count; i++)
        ok = answer(findings, request->orders[i]);
    free(findings);
    free(file.data);
    return ok ||
           fail(error, ERROR_IMAGE_TOO_LARGE, "the metadata needs more memory than it should");
}
