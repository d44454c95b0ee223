/* The entry points of the device's WebP encoder. They lay out the scratch memory and enqueue the
 * kernels, which job.cuh lists.
 *
 * The scratch is about 20 bytes a pixel, 35 above quality 90, and 13 more with alpha. A job that
 * has no room for it still filters on the device, and libwebp encodes the result.
 *
 * The wavefront takes most of the time but little of the device, since a picture has at most 64
 * thread blocks of 64 threads. */
#include "gpu/webp/encoder.h"

#include <initializer_list>

#include "gpu/runtime/arena.h"
#include "gpu/webp/alpha_job.cuh"

namespace
{

constexpr int BAND_MACROBLOCKS = 1 << 17; /* 33 megapixels. */

/* Hands out consecutive arrays. With no memory it only adds up their sizes. */
struct carver {
    uint8_t *memory;
    size_t used = 0;

    template <typename Item> void place(Item *&array, size_t count)
    {
        array = memory ? reinterpret_cast<Item *>(memory + used) : nullptr;
        used += arena_size(count * sizeof(Item));
    }
};

struct layout {
    vp8_job colour;
    alpha_job alpha;
    uint8_t *payloads;
    size_t cleared_bytes, bytes; /* Both from the start of the scratch memory. */
};

/* A detailed photograph has about 3 decisions a pixel at quality 90, and 7 at 100. Noise has three
 * times as many, so only a small picture of it has room. */
size_t most_token_decisions(int macroblocks, int quality)
{
    constexpr size_t SPARE = 2 << 20, COUNTABLE = UINT32_MAX / 2;
    const size_t usual =
        (size_t)macroblocks * MACROBLOCK_SIDE * MACROBLOCK_SIDE * (quality <= 90 ? 5 : 10);
    return MIN(usual + MIN(3 * usual, SPARE), COUNTABLE);
}

void place_partition(carver &scratch, partition &part, int macroblocks, size_t decisions,
                     size_t bytes)
{
    part.most_pieces = (uint32_t)(decisions / PIECE_DECISIONS + 1);
    part.most_bytes = (uint32_t)bytes;
    scratch.place(part.starts, macroblocks);
    scratch.place(part.decisions, (size_t)part.most_pieces * PIECE_DECISIONS);
    scratch.place(part.piece_ends, part.most_pieces);
    scratch.place(part.piece_starts, part.most_pieces);
    scratch.place(part.digits, digit_count(part.most_bytes));
}

void place_colour(carver &scratch, vp8_job &job, int quality)
{
    scratch.place(job.sources, job.count);
    scratch.place(job.macroblocks, job.count);
    scratch.place(job.levels, job.count);
    /* A decision takes about two thirds of a bit. */
    const size_t modes =
        MIN((size_t)job.count * MOST_MODE_DECISIONS, 32 * (size_t)MAX_MODE_PARTITION_BYTES);
    const size_t tokens = most_token_decisions(job.count, quality);
    place_partition(scratch, job.partitions[MODE_PARTITION], job.count, HEADER_DECISIONS + modes,
                    MAX_MODE_PARTITION_BYTES);
    place_partition(scratch, job.partitions[TOKEN_PARTITION], job.count, tokens, tokens / 8);
}

void place_alpha(carver &scratch, alpha_job &job)
{
    job.header_words = ALPHA_HEADER_BYTES / 4 + (uint32_t)div_up(job.tiles * PREDICTOR_BITS, 32);
    job.most_bytes = 4 * job.header_words + job.pixels + job.pixels / 8;
    for (uint8_t *&residues : job.residues)
        scratch.place(residues, job.pixels + RESIDUE_SPARE);
    for (uint8_t *&predictors : job.predictors)
        scratch.place(predictors, job.tiles);
    scratch.place(job.tokens, job.segments);
    scratch.place(job.token_counts, job.segments);
    scratch.place(job.starts, job.segments);
    scratch.place(job.words, job.most_bytes / 4 + 2);
}

layout lay_out(pixel_view view, int quality, uint8_t *memory)
{
    layout all = {};
    vp8_job &colour = all.colour;
    alpha_job &alpha = all.alpha;
    colour.view = alpha.view = view;
    for (const bool smooth : {false, true})
        colour.settings[smooth] = vp8_settings_for(quality, smooth);
    colour.columns = (int)div_up(view.shape.width, MACROBLOCK_SIDE);
    colour.rows = (int)div_up(view.shape.height, MACROBLOCK_SIDE);
    colour.count = colour.columns * colour.rows;
    alpha.pixels = (uint32_t)shape_pixels(view.shape);
    alpha.segments = blocks_for(alpha.pixels, SEGMENT_PIXELS);
    alpha.tiles =
        blocks_for(view.shape.width, TILE_SIDE) * blocks_for(view.shape.height, TILE_SIDE);

    carver scratch = {memory};
    scratch.place(colour.state, 1);
    scratch.place(colour.edges, (size_t)colour.columns * EDGE_WORDS);
    if (shape_has_alpha(view.shape)) {
        scratch.place(alpha.state, 1);
        for (uint32_t *&first_seen : alpha.first_seen)
            scratch.place(first_seen, div_up(alpha.pixels, ZONE_PIXELS) << ZONE_SLOT_BITS);
    }
    all.cleared_bytes = scratch.used;
    place_colour(scratch, colour, quality);
    if (shape_has_alpha(view.shape))
        place_alpha(scratch, alpha);
    scratch.place(all.payloads, KIB + MAX_MODE_PARTITION_BYTES +
                                    colour.partitions[TOKEN_PARTITION].most_bytes +
                                    alpha.most_bytes);
    all.bytes = scratch.used;
    return all;
}

layout lay_out(const gpu_webp_encoder &encoder)
{
    const struct image &picture = encoder.picture;
    const struct rect place = encoder.place;
    const pixel_view view = {image_row(&picture, place.y) +
                                 (size_t)place.x * picture.shape.channels,
                             picture.stride,
                             {place.width, place.height, picture.shape.channels, 8}};
    return lay_out(view, encoder.quality, encoder.scratch);
}

int band_rows(const vp8_job &job)
{
    return BAND_MACROBLOCKS / job.columns;
}

} // namespace

size_t gpu_webp_scratch_bytes(struct shape shape, int quality)
{
    return lay_out({nullptr, 0, shape}, quality, nullptr).bytes;
}

int gpu_webp_band_count(const gpu_webp_encoder *encoder)
{
    const vp8_job job = lay_out(*encoder).colour;
    return (int)div_up(job.rows, band_rows(job));
}

cudaError_t gpu_webp_launch_band(const gpu_webp_encoder *encoder, int band)
{
    const layout all = lay_out(*encoder);
    if (band == 0) {
        RETURN_IF_FAILED(cudaMemsetAsync(encoder->scratch, 0, all.cleared_bytes, encoder->stream));
        RETURN_IF_FAILED(vp8_launch_planes(all.colour, encoder->stream));
    }
    const int rows = band_rows(all.colour), first = band * rows;
    return vp8_launch_wavefront(all.colour, first, MIN(first + rows, all.colour.rows),
                                encoder->stream);
}

cudaError_t gpu_webp_launch_rest(const gpu_webp_encoder *encoder, gpu_webp_parcel *parcel,
                                 size_t room)
{
    const layout all = lay_out(*encoder);
    const cudaStream_t stream = encoder->stream;
    RETURN_IF_FAILED(vp8_launch_decisions(all.colour, stream));
    RETURN_IF_FAILED(vp8_launch_arithmetic(all.colour, stream));
    if (all.alpha.state) {
        RETURN_IF_FAILED(alpha_launch_filter(all.alpha, stream));
        RETURN_IF_FAILED(alpha_launch_copies(all.alpha, stream));
        RETURN_IF_FAILED(alpha_launch_pack(all.alpha, stream));
    }
    return webp_launch_delivery(all.colour, all.alpha, all.payloads, parcel, room, stream);
}
