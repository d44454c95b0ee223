/* Whatever the device takes, the host must take too, and to the same pixels. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codec/byte_order.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/gpu/png/device_decode.h"
#include "tests/unit/gpu/require_gpu.h"

enum { FINAL = 1, FIXED_BLOCK = 2, END_SYMBOL = 256 };

static bool is_taken(struct buffer file)
{
    struct image got;
    if (!decode_png_on_gpu(file, &got))
        return false;
    assert_decodes_to(bytes_of(file), &got, 0);
    image_free(&got);
    return true;
}

/* Frees the stream. */
static bool stream_is_taken(struct png_kind kind, struct buffer stream)
{
    const struct buffer file = png_file_of(kind, stream, 5000);
    const bool taken = is_taken(file);
    free(file.data);
    free(stream.data);
    return taken;
}

static struct buffer random_stream(struct png_kind *kind, int max_side)
{
    *kind = (struct png_kind){random_between(8, max_side), random_between(8, max_side),
                              (const int[]){0, 2, 3, 6}[random_between(0, 3)], 8, true};
    const struct buffer rows =
        random_between(0, 2)
            ? photo_rows(*kind, ANY_FILTER)
            : pattern_rows(*kind, random_between(0, PATTERN_COUNT - 1), ANY_FILTER);
    const struct zlib_recipe recipe = {
        .level = random_between(0, 6),
        .strategy = random_between(0, Z_FIXED),
        .flush_bytes = rows.size / (size_t)random_between(1, 4),
        .flush = random_between(0, 1) ? Z_BLOCK : Z_SYNC_FLUSH,
        .wavers = true,
    };
    const struct buffer stream = zlib_stream(rows, recipe);
    free(rows.data);
    return stream;
}

/* A flipped bit, a new byte, or a run of one value. Often near the start, where a header is. */
static void alter(uint8_t *data, size_t size)
{
    const size_t at = random_bits() % (random_between(0, 2) ? size : MIN(size, 80));
    const size_t run = (size_t)random_between(1, 3000);
    if (random_between(0, 1))
        data[at] ^= 1 << random_between(0, 7);
    else
        memset(data + at, random_between(0, 255), random_between(0, 3) ? 1 : MIN(run, size - at));
}

static void altered_files_get_the_hosts_answer(void **state)
{
    (void)state;
    require_gpu();
    for (int trial = 0; trial < SIZED(200, 60); trial++) {
        struct png_kind kind;
        const struct buffer stream = random_stream(&kind, trial % 8 ? 60 : 300);
        struct buffer file = png_file_of(kind, stream, 3000);
        assert_true(is_taken(file));
        alter(file.data + 33, file.size - 33); /* After IHDR, so that the picture stays small. */
        is_taken(file);
        repair_crcs(file);
        is_taken(file);
        file.size = random_bits() % file.size;
        is_taken(file);
        free(file.data);
        free(stream.data);
    }
}

/* Gives the stream the Adler-32 of whatever zlib makes of it, so that only its faults betray it. */
static void repair_adler(struct buffer stream)
{
    static uint8_t out[MIB];
    z_stream zlib = {.next_in = stream.data + 2, .avail_in = (uInt)stream.size - 6};
    zlib.next_out = out;
    zlib.avail_out = sizeof out;
    assert_int_equal(inflateInit2(&zlib, -MAX_WBITS), Z_OK);
    inflate(&zlib, Z_FINISH);
    store_be32(stream.data + stream.size - 4, (uint32_t)adler32(1, out, (uInt)zlib.total_out));
    inflateEnd(&zlib);
}

static void altered_streams_with_true_checksums_get_the_hosts_answer(void **state)
{
    (void)state;
    require_gpu();
    int taken = 0;
    const int trials = SIZED(400, 160);
    for (int trial = 0; trial < trials; trial++) {
        struct png_kind kind;
        const struct buffer stream = random_stream(&kind, trial % 8 ? 60 : 300);
        alter(stream.data, stream.size);
        repair_adler(stream);
        taken += stream_is_taken(kind, stream);
    }
    assert_in_range(taken, trials / 20, trials - trials / 20);
}

static void every_checksum_is_checked(void **state)
{
    (void)state;
    require_gpu();
    struct png_kind kind;
    const struct buffer stream = random_stream(&kind, 100);
    const struct buffer file = png_file_of(kind, stream, stream.size / 3);
    for (size_t at = 8; at < file.size; at += 12 + load_be32(file.data + at)) {
        uint8_t *crc = file.data + at + 8 + load_be32(file.data + at);
        *crc ^= 1;
        assert_false(memcmp(file.data + at + 4, "IDAT", 4) == 0 && is_taken(file));
        *crc ^= 1;
    }
    free(file.data);
    stream.data[stream.size - 3] ^= 1;
    assert_false(stream_is_taken(kind, stream));
}

/* Eight zeros in fixed blocks. `marks` has a bit for each block that claims to be final. */
static bool zeros_are_taken(int blocks, unsigned marks, uint32_t distance_symbol, int width)
{
    uint8_t zeros[8] = {0};
    struct bit_writer writer = start_stream(KIB);
    for (int block = 0; block < blocks; block++) {
        put_bits(&writer, FIXED_BLOCK | (marks >> block & FINAL), 3);
        if (block == blocks - 1) {
            put_fixed_symbol(&writer, 0);
            put_fixed_symbol(&writer, 261); /* Seven bytes. */
            put_codeword(&writer, distance_symbol, 5);
        }
        put_fixed_symbol(&writer, END_SYMBOL);
    }
    return stream_is_taken((struct png_kind){width, 1, 0, 8, false},
                           finish_stream(writer, (struct buffer){zeros, sizeof zeros}));
}

static void faults_that_no_checksum_shows(void **state)
{
    (void)state;
    require_gpu();
    assert_true(zeros_are_taken(2, 2, 0, 7));
    assert_false(zeros_are_taken(2, 0, 0, 7));  /* No final block. */
    assert_false(zeros_are_taken(2, 1, 0, 7));  /* It comes too soon. */
    assert_false(zeros_are_taken(2, 3, 0, 7));  /* There are two. */
    assert_false(zeros_are_taken(2, 2, 1, 7));  /* A copy from before the first byte. */
    assert_false(zeros_are_taken(2, 2, 30, 7)); /* No such distance. */
    assert_false(zeros_are_taken(2, 2, 0, 6));  /* A byte too many. */
    assert_false(zeros_are_taken(2, 2, 0, 8));  /* A byte too few. */

    const struct png_kind kind = {20, 20, 2, 8, false};
    const struct buffer rows = photo_rows(kind, 5); /* No such filter. */
    assert_false(stream_is_taken(kind, libdeflate_stream(rows, 6)));
    free(rows.data);
}

/* Both are legal, but would keep the device far longer than a photograph of their size. */
static void costly_streams_go_to_the_host(void **state)
{
    (void)state;
    require_gpu();
    const struct png_kind kind = {300, 200, 2, 8, false};
    const struct buffer rows = photo_rows(kind, ANY_FILTER);
    const struct zlib_recipe crumbs = {6, .flush_bytes = 40, .flush = Z_BLOCK};
    assert_false(stream_is_taken(kind, zlib_stream(rows, crumbs)));
    free(rows.data);

    const struct png_kind small = {100, 100, 2, 8, false};
    const struct buffer bomb = {calloc(20 * MIB, 1), 20 * MIB};
    assert_false(stream_is_taken(small, libdeflate_stream(bomb, 6)));
    free(bomb.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(altered_files_get_the_hosts_answer),
        cmocka_unit_test(altered_streams_with_true_checksums_get_the_hosts_answer),
        cmocka_unit_test(every_checksum_is_checked),
        cmocka_unit_test(faults_that_no_checksum_shows),
        cmocka_unit_test(costly_streams_go_to_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
