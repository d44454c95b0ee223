#include "gpu/heic/nvdec_parameters.h"

#include <string.h>

enum { FLAT_SCALE = 16 };

/* The standard's default for intra blocks of 8x8 or more, in diagonal order. */
static const uint8_t default_scales[64] = {
    16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 17, 16, 17, 16, 17, 18, 17, 18, 18, 17,  18, 21,
    19, 20, 21, 20, 19, 21, 24, 22, 22, 24, 24, 22, 22, 24, 25, 25, 27, 30, 27, 25,  25, 29,
    31, 35, 35, 31, 29, 36, 41, 44, 41, 36, 47, 54, 54, 47, 65, 70, 65, 88, 88, 115,
};

/* The first half of each array is for intra blocks. */
static void set_scaling_lists(CUVIDHEVCPICPARAMS *hevc)
{
    memset(hevc->ScalingList4x4, FLAT_SCALE, sizeof hevc->ScalingList4x4);
    memset(hevc->ScalingList8x8, FLAT_SCALE, sizeof hevc->ScalingList8x8);
    memset(hevc->ScalingList16x16, FLAT_SCALE, sizeof hevc->ScalingList16x16);
    memset(hevc->ScalingList32x32, FLAT_SCALE, sizeof hevc->ScalingList32x32);
    memset(hevc->ScalingListDCCoeff16x16, FLAT_SCALE, sizeof hevc->ScalingListDCCoeff16x16);
    memset(hevc->ScalingListDCCoeff32x32, FLAT_SCALE, sizeof hevc->ScalingListDCCoeff32x32);
    if (!hevc->scaling_list_enable_flag)
        return;
    for (int plane = 0; plane < 3; plane++) {
        memcpy(hevc->ScalingList8x8[plane], default_scales, sizeof default_scales);
        memcpy(hevc->ScalingList16x16[plane], default_scales, sizeof default_scales);
    }
    memcpy(hevc->ScalingList32x32[0], default_scales, sizeof default_scales);
}

void nvdec_describe_picture(CUVIDPICPARAMS *picture, const struct hevc_settings *settings,
                            struct bytes slice)
{
    static const unsigned only_offset = 0;
    memset(picture, 0, sizeof *picture);
    picture->PicWidthInMbs = (int)div_up((size_t)settings->width, MACROBLOCK_SIDE);
    picture->FrameHeightInMbs = (int)div_up((size_t)settings->height, MACROBLOCK_SIDE);
    picture->pBitstreamData = slice.data;
    picture->nBitstreamDataLen = (unsigned)slice.size;
    picture->pSliceDataOffsets = &only_offset;
    picture->nNumSlices = 1;
    picture->ref_pic_flag = picture->intra_pic_flag = true;

    CUVIDHEVCPICPARAMS *hevc = &picture->CodecSpecific.hevc;
    *hevc = (CUVIDHEVCPICPARAMS){
        .pic_width_in_luma_samples = settings->width,
        .pic_height_in_luma_samples = settings->height,
        .bit_depth_luma_minus8 = settings->bits - 8,
        .bit_depth_chroma_minus8 = settings->bits - 8,
        .log2_min_luma_coding_block_size_minus3 = settings->log2_least_block - 3,
        .log2_diff_max_min_luma_coding_block_size =
            settings->log2_tree_block - settings->log2_least_block,
        .log2_min_transform_block_size_minus2 = settings->log2_least_transform - 2,
        .log2_diff_max_min_transform_block_size =
            settings->log2_most_transform - settings->log2_least_transform,
        .max_transform_hierarchy_depth_intra = settings->transform_depth,
        .scaling_list_enable_flag = settings->default_scaling_lists,
        .strong_intra_smoothing_enabled_flag = settings->strong_smoothing,
        .init_qp_minus26 = (signed char)(settings->qp - 26),
        .cu_qp_delta_enabled_flag = settings->varies_qp,
        .diff_cu_qp_delta_depth = settings->qp_depth,
        .pps_cb_qp_offset = (signed char)settings->picture_qp_offsets[0],
        .pps_cr_qp_offset = (signed char)settings->picture_qp_offsets[1],
        .sign_data_hiding_enabled_flag = settings->sign_hiding,
        .transform_skip_enabled_flag = settings->transform_skip,
        .transquant_bypass_enabled_flag = settings->lossless_blocks,
        .entropy_coding_sync_enabled_flag = settings->wavefronts,
        .pps_deblocking_filter_disabled_flag = !settings->deblocks,
        .pps_beta_offset_div2 = (signed char)settings->half_beta_offset,
        .pps_tc_offset_div2 = (signed char)settings->half_tc_offset,

        /* The slice's header is always of one form. */
        .IrapPicFlag = true,
        .IdrPicFlag = true,
        .sample_adaptive_offset_enabled_flag = true,
        .pps_slice_chroma_qp_offsets_present_flag = true,
        /* What the standard implies for a picture that is not cut into tiles. */
        .uniform_spacing_flag = true,
        .loop_filter_across_tiles_enabled_flag = true,
    };
    for (size_t i = 0; i < COUNT_OF(hevc->RefPicIdx); i++)
        hevc->RefPicIdx[i] = -1;
    set_scaling_lists(hevc);
}
