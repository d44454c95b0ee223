/* Decodes an HEVC tile to planes, by libde265. libheif is not used for this: 1.15 gives only
 * RGB, and 1.23 refuses a picture of odd size. Threads may decode different tiles at once. */
#pragma once

#include "codec/helper/program/heif/planes.h"
#include "codec/helper/program/items.h"

struct hevc {
    void *decoder; /* Owns the planes. */
};

/* Call before any thread decodes. If a slice ends early, libde265 says nothing and leaves the rest
 * of the planes as they were allocated. After this they are zeros, whatever was decoded before. */
void hevc_prepare_process(void);

/* Fails if the planes end in those zeros, which are no colour's YCbCr. It cannot tell for grey or
 * RGB planes, where they are black. */
bool hevc_check_end(const struct planes *planes, struct error *error);

/* Call hevc_close() whether or not this succeeds. That also accepts a zeroed struct. */
bool hevc_decode(struct hevc *hevc, const struct item *item, struct planes *planes,
                 struct error *error);
void hevc_close(struct hevc *hevc);

/* In place of hevc_decode(), to learn only whether libde265 takes each of some NAL units with no
 * complaint. None may be a slice. */
bool hevc_open(struct hevc *hevc, struct error *error);
bool hevc_accepts_header(struct hevc *hevc, struct bytes unit);
