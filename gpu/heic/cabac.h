/* As much of HEVC's arithmetic encoder (ITU-T H.265, 9.3) as blank.c needs. */
#pragma once

#include "gpu/heic/bit_writer.h"

/* How likely one kind of decision is to go one way. */
struct cabac_context {
    int state; /* From 0, for even odds, to 62. */
    bool likely;
};

struct cabac {
    struct bit_writer out;
    unsigned low, range;
    unsigned undecided; /* Bits that a carry may still change. */
    bool started;
};

/* From a value in the standard's tables of initial states. */
struct cabac_context cabac_context(int initial, int qp);

struct cabac cabac_start(uint8_t *out);
void cabac_put(struct cabac *cabac, struct cabac_context *context, bool decision);

/* A zero with even odds, which the standard calls a bypass bin. */
void cabac_put_plain_zero(struct cabac *cabac);

/* Says whether the slice ends here, and if so completes its last byte. */
void cabac_put_end(struct cabac *cabac, bool ends);
