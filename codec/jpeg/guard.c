#include "codec/jpeg/guard.h"

#include "codec/parse.h"

struct error *jpeg_guard_error(j_common_ptr codec)
{
    return ((struct jpeg_guard *)codec->err)->error;
}

_Noreturn void jpeg_guard_escape(j_common_ptr codec)
{
    longjmp(((struct jpeg_guard *)codec->err)->escape, 1);
}

_Noreturn void jpeg_guard_doubt(j_common_ptr codec)
{
    ((struct jpeg_guard *)codec->err)->doubted = true;
    jpeg_guard_escape(codec);
}

static void on_error(j_common_ptr codec)
{
    struct error *error = jpeg_guard_error(codec);
    const int code = codec->err->msg_code;
    char text[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, text);
    if (code == JERR_OUT_OF_MEMORY)
        fail_out_of_memory(error);
    else if (!codec->is_decompressor)
        fail(error, ERROR_INTERNAL, "the JPEG encoder failed: %s", text);
    else if (code == JERR_FRACT_SAMPLE_NOTIMPL)
        fail(error, ERROR_UNSUPPORTED_FORMAT,
             "the image is a JPEG with fractional chroma sampling; save it as 4:2:0 or 4:4:4");
    else if (code == JWRN_HIT_MARKER)
        fail_damaged(error, "JPEG", "its data ends before its last pixel");
    else
        fail_damaged(error, "JPEG", text);
    jpeg_guard_escape(codec);
}

/* After most warnings libjpeg would go on and make pixels up, so all but the harmless ones are
 * errors here. A level of 0 or more is only a trace. */
static void on_message(j_common_ptr codec, int level)
{
    if (level >= 0)
        return;
    switch (codec->err->msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: /* Some phones leave these unused fields at zero. */
        break;
    case JWRN_JPEG_EOF:
        /* The file has no end marker. If data is missing too, a Huffman decoder goes on to give
         * JWRN_HIT_MARKER. An arithmetic decoder cannot tell, so the file is taken as cut. */
        if (((j_decompress_ptr)codec)->arith_code) {
            fail_cut_short(jpeg_guard_error(codec), "JPEG");
            jpeg_guard_escape(codec);
        }
        break;
    default:
        on_error(codec);
    }
}

struct jpeg_error_mgr *jpeg_guard_init(struct jpeg_guard *guard, struct error *error)
{
    jpeg_std_error(&guard->manager);
    guard->manager.error_exit = on_error;
    guard->manager.emit_message = on_message;
    guard->error = error;
    return &guard->manager;
}
