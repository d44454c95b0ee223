/* A JPEG XL file's boxes of metadata, which may be compressed. */
#pragma once

#include "codec/codec.h"

/* Unpacks the first box of this type into `room`, and sets `*body` to what it wrote: nothing, if
 * there is no such box. False if the box is damaged, or there is more of it. */
bool jxl_read_box(struct bytes file, const char *type, struct buffer room, struct bytes *body);
