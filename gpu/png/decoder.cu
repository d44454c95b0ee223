/* The entry points of the device's PNG decoder. They lay out its memory and enqueue its kernels,
 * which decoder_job.cuh lists.
 *
 * That memory is about two bytes for each byte of the picture, plus the file's size. */
#include "gpu/png/decoder_job.cuh"

namespace
{

/* Groups (see decoder_copies.cu) are resolved in parallel, but their windows serially. These limits
 * keep the two times about equal. */
constexpr uint32_t LEAST_GROUP_SHIFT = 16, MOST_GROUPS = 128;

decoder_job divide(const png_outline &outline)
{
    decoder_job job = {};
    job.idat_count = outline.idat_count;
    job.segment_count = outline.segment_count;
    job.end = 8 * (uint32_t)(outline.deflated_bytes - ZLIB_TRAILER_BYTES);
    job.sector_count = blocks_for(job.end, SECTOR_BITS);
    job.row_bytes = (uint32_t)outline.row_bytes;
    job.inflated_bytes = (uint32_t)outline.inflated_bytes;
    job.group_shift = LEAST_GROUP_SHIFT;
    while (job.inflated_bytes >> job.group_shift >= MOST_GROUPS)
        job.group_shift++;
    job.group_count = blocks_for(job.inflated_bytes, (size_t)1 << job.group_shift);
    return job;
}

bool needs_expanding(const png_outline &outline)
{
    return outline.bits != 8 || outline.samples != outline.shape.channels;
}

size_t slot_bytes(const png_outline &outline)
{
    return round_up(outline.inflated_bytes, STEP_SLOTS) * sizeof(uint16_t);
}

struct memory_extents {
    size_t zeros_from, total;
};

/* Points the job's arrays into `working`, if there is any. */
memory_extents place_arrays(decoder_job &job, const png_outline &outline, uint8_t *working)
{
    scratch_layout layout = {working, gpu_png_segments_offset(&outline)};
    layout.place(job.segments, job.segment_count);
    layout.place(job.stream, div_up(outline.deflated_bytes + STREAM_OVERRUN, 4));
    layout.place(job.starts, job.sector_count + 1);
    layout.place(job.surveys[0], job.sector_count);
    layout.place(job.surveys[1], job.sector_count);
    layout.place(job.proven, job.sector_count);
    layout.place(job.windows, (size_t)job.group_count * WINDOW_BYTES);
    layout.place(job.filters, outline.shape.height);
    const size_t zeros_from = layout.bytes;
    layout.place(job.progress, 1);
    layout.place(job.crc_errors, job.idat_count);
    layout.place(job.headers, job.sector_count);
    layout.place(job.band_edges, div_up(outline.shape.height, WARP) * div_up(job.row_bytes, 4));
    return {zeros_from, layout.bytes};
}

} // namespace

size_t gpu_png_segments_offset(const png_outline *outline)
{
    const size_t unfiltered_bytes = needs_expanding(*outline) ? shape_bytes(outline->shape) : 0;
    return round_up(MAX(MAX(outline->chunk_bytes, slot_bytes(*outline)), unfiltered_bytes), 256);
}

size_t gpu_png_working_bytes(const png_outline *outline)
{
    decoder_job job = divide(*outline);
    return place_arrays(job, *outline, nullptr).total;
}

cudaError_t gpu_png_launch_decoder(const gpu_png *png)
{
    const png_outline &outline = *png->outline;
    const bool expands = needs_expanding(outline);
    decoder_job job = divide(outline);
    job.target = png->target;
    job.doubtful = png->doubtful;
    job.chunks = png->working;
    job.slots = reinterpret_cast<uint16_t *>(png->working);
    job.unfiltered = expands ? png->working : png->target.pixels;
    const memory_extents extents = place_arrays(job, outline, png->working);

    RETURN_IF_FAILED(cudaMemsetAsync(png->working + extents.zeros_from, 0,
                                     extents.total - extents.zeros_from, png->stream));
    RETURN_IF_FAILED(png_launch_join(job, png->stream));
    RETURN_IF_FAILED(png_launch_find(job, png->stream));
    RETURN_IF_FAILED(cudaMemsetAsync(job.slots, 0, slot_bytes(outline), png->stream));
    RETURN_IF_FAILED(png_launch_inflate(job, png->stream));
    RETURN_IF_FAILED(png_launch_copies(job, png->stream));
    const int pixel_bytes = (int)div_up(outline.bits * outline.samples, 8);
    RETURN_IF_FAILED(png_launch_unfilter(job, pixel_bytes, png->stream));
    return expands ? png_launch_expand(job, outline, png->stream) : cudaSuccess;
}
