/* The NAL units of an HEVC item (ISO 14496-15). Its `hvcC` property has the parameter sets, and its
 * data has the slices. Any thread. */
#pragma once

#include "codec/helper/program/items.h"

/* The unit is not empty, and lasts until the visitor returns. False ends the walk. */
typedef bool unit_visitor(void *context, struct bytes unit, struct error *error);

/* The body of the `hvcC` property; empty if there is none. */
struct bytes units_settings(const struct item *item);

/* Sets the shape's channels, to 1 or 3, and its depth, from that property. */
void units_describe(const struct item *item, struct shape *shape);

/* What libde265 usually allocates for an item of so many pixels. */
size_t units_decoding_bytes(const struct item *item, size_t pixels);

bool units_visit_settings(const struct item *item, unit_visitor *visit, void *context,
                          struct error *error);
bool units_visit_data(const struct item *item, unit_visitor *visit, void *context,
                      struct error *error);
