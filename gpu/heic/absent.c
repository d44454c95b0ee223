/* In place of nvdec.c, in a build without NVIDIA's headers. */
#include "gpu/heic/nvdec.h"

bool nvdec_load(struct error *error)
{
    return fail(error, ERROR_GPU_UNAVAILABLE, "blurd was built without libffmpeg-nvenc-dev");
}

void nvdec_unload(void)
{
}

bool nvdec_supports(struct nvdec_format format)
{
    (void)format;
    return false;
}

struct nvdec *nvdec_create(struct nvdec_format format)
{
    (void)format;
    return NULL;
}

void nvdec_destroy(struct nvdec *decoder)
{
    (void)decoder;
}

void nvdec_submit(struct nvdec *decoder, int surface, const struct hevc_settings *settings,
                  struct bytes slice)
{
    (void)decoder, (void)surface, (void)settings, (void)slice;
}

bool nvdec_map(struct nvdec *decoder, int surface, void *stream, struct nvdec_planes *planes)
{
    (void)decoder, (void)surface, (void)stream, (void)planes;
    return false;
}

void nvdec_unmap(struct nvdec *decoder)
{
    (void)decoder;
}

bool nvdec_is_broken(const struct nvdec *decoder)
{
    (void)decoder;
    return true;
}
