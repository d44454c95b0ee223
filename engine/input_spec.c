#include "engine/input_spec.h"

#include "engine/job_state.h"

/* Leaves the kernel's memory granted, whether or not it fails. */
static bool decode_kernel_file(struct bytes file, struct image *kernel, struct work *work,
                               struct error *error)
{
    if (!codec_of_file(file))
        return fail_at(error, ERROR_UNSUPPORTED_FORMAT, "kernel",
                       "the kernel file is neither an image that blurd reads nor JSON, which "
                       "starts with [ or {, as in [[1, 2, 1], [2, 4, 2], [1, 2, 1]]");
    struct reader reader;
    struct source_info *info = &reader.info;
    bool ok = reader_open_for(&reader, file, NULL, work, error) &&
              spec_check_kernel_shape(info->shape, error);
    /* A kernel is small, so its worst case costs little. */
    info->scratch_bytes = MAX(info->scratch_bytes, info->worst_scratch_bytes);
    ok = ok && work_take_memory(work, shape_bytes(info->shape) + info->scratch_bytes, error) &&
         image_alloc(kernel, info->shape, error) && reader_read(&reader, kernel, work, error);
    reader_close(&reader);
    if (!ok && (error->code == ERROR_UNSUPPORTED_FORMAT || error->code == ERROR_CORRUPT_IMAGE))
        fail_at(error, error->code, "kernel", "the kernel file: %s", error->detail);
    return ok;
}

struct spec *input_parse_spec(const struct job_input *input, struct spec_pictures *pictures,
                              struct work *work, struct error *error)
{
    struct image kernel = {0};
    struct spec *spec = NULL;
    if (input->kernel_file.size == 0 ||
        decode_kernel_file(input->kernel_file, &kernel, work, error))
        spec = spec_parse(input->kind, input->keys, kernel.pixels ? &kernel : NULL, pictures,
                          input->kernels, work, error);
    spec_keys_destroy(input->keys);
    image_free(&kernel);
    account_lower_grant(work_account(work), 0);
    return spec;
}

bool input_check_pictures(const struct spec_pictures *pictures, struct error *error)
{
    for (int i = 0; i < pictures->count; i++) {
        struct reader reader;
        if (!reader_open(&reader, pictures->items[i].file, NULL, error))
            return fail_in_picture(error, &pictures->items[i]);
        reader_close(&reader);
    }
    return true;
}
