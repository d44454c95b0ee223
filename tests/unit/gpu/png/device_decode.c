#include "tests/unit/gpu/png/device_decode.h"

#include "gpu/runtime/codec.h"
#include "tests/unit/gpu/device.h"

extern const struct device_decoder png_device_decoder;

static bool decode_unpacked(const struct gpu_file *file, struct shape shape, struct image *image)
{
    static struct job_stream stream; /* Pinning memory is slow, so it lasts for the whole test. */
    if (!stream.report)
        assert_cuda(stream_create(&stream));
    uint8_t *working = poisoned_device_block(file->working_bytes);
    const struct image target = image_at(poisoned_device_block(shape_bytes(shape)), shape);
    assert_cuda(cudaDeviceSynchronize());
    stream.report->doubtful = 0;
    assert_cuda(png_device_decoder.decode(file, target, &stream, working));
    assert_cuda(cudaStreamSynchronize(stream.id));
    const bool taken = !stream.report->doubtful;
    if (taken) {
        assert_true(image_alloc(image, shape, &(struct error){0}));
        assert_cuda(stream_download(&stream, image->pixels, target.pixels, shape_bytes(shape)));
    }
    assert_cuda(cudaFree(working));
    assert_cuda(cudaFree(target.pixels));
    return taken;
}

bool decode_png_on_gpu(struct buffer file, struct image *image)
{
    *image = (struct image){0};
    struct reader reader;
    if (!reader_open(&reader, (struct bytes){file.data, file.size}, NULL, &(struct error){0}))
        return false;
    struct gpu_file *unpacked = png_device_decoder.unpack(&reader, NULL);
    const bool taken = unpacked && decode_unpacked(unpacked, reader.info.shape, image);
    if (unpacked)
        png_device_decoder.discard(unpacked);
    reader_close(&reader);
    return taken;
}
