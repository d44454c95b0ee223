#include "gpu/heic/slice.h"

#include <string.h>

#include "gpu/heic/bit_writer.h"

struct bytes slice_with_header(const struct hevc_settings *settings, uint8_t *data, size_t size)
{
    enum { START_CODE_BYTES = 3, UNIT_IDR = 20, INTRA_SLICE = 2 };
    uint8_t header[CODED_HEADROOM] = {0, 0, 1};
    struct bit_writer out = {.next = header + START_CODE_BYTES};
    put_number(&out, UNIT_IDR, 7);
    put_number(&out, 1, 9); /* The lowest layer and sub-layer. */
    put_bit(&out, 1);       /* The picture's first slice. */
    put_bit(&out, 0);       /* Earlier pictures are not dropped. */
    put_unsigned(&out, 0);  /* The picture parameter set's id. */
    put_unsigned(&out, INTRA_SLICE);
    put_bit(&out, settings->sao[0]);
    put_bit(&out, settings->sao[1]);
    put_signed(&out, 0); /* Its QP is the picture's. */
    put_signed(&out, settings->slice_qp_offsets[0]);
    put_signed(&out, settings->slice_qp_offsets[1]);
    if (settings->wavefronts)
        put_unsigned(&out, 0); /* No entry points: the hardware finds each row after the last. */
    put_end(&out);
    const size_t header_bytes = (size_t)(out.next - header);
    return (struct bytes){memcpy(data - header_bytes, header, header_bytes), header_bytes + size};
}
