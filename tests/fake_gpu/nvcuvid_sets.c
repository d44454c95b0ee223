#include "tests/fake_gpu/nvcuvid_sets.h"

#include <string.h>

#include "gpu/heic/bit_writer.h"

static void start_unit(struct bit_writer *out, unsigned type)
{
    out->next = mempcpy(out->next, "\0\0\1", 3);
    put_number(out, type, 7);
    put_number(out, 1, 9);
}

static void put_zero_codes(struct bit_writer *out, int count)
{
    while (count-- > 0)
        put_unsigned(out, 0);
}

static void write_sequence_set(struct bit_writer *out, const CUVIDHEVCPICPARAMS *hevc)
{
    enum { SEQUENCE_SET = 33, MAIN_10 = 2 };
    start_unit(out, SEQUENCE_SET);
    put_number(out, 1, 8); /* One sub-layer. */
    put_number(out, MAIN_10, 8);
    for (int i = 0; i < 11; i++) /* The rest of the profile, and the level. */
        put_number(out, 0, 8);
    put_unsigned(out, 0);
    put_unsigned(out, cudaVideoChromaFormat_420);
    put_unsigned(out, (unsigned)hevc->pic_width_in_luma_samples);
    put_unsigned(out, (unsigned)hevc->pic_height_in_luma_samples);
    put_bit(out, 0); /* No window. */
    put_unsigned(out, hevc->bit_depth_luma_minus8);
    put_unsigned(out, hevc->bit_depth_chroma_minus8);
    put_unsigned(out, hevc->log2_max_pic_order_cnt_lsb_minus4);
    put_bit(out, 1);
    put_zero_codes(out, 3); /* No reordering. */
    put_unsigned(out, hevc->log2_min_luma_coding_block_size_minus3);
    put_unsigned(out, hevc->log2_diff_max_min_luma_coding_block_size);
    put_unsigned(out, hevc->log2_min_transform_block_size_minus2);
    put_unsigned(out, hevc->log2_diff_max_min_transform_block_size);
    put_unsigned(out, hevc->max_transform_hierarchy_depth_inter);
    put_unsigned(out, hevc->max_transform_hierarchy_depth_intra);
    put_bit(out, hevc->scaling_list_enable_flag);
    if (hevc->scaling_list_enable_flag)
        put_bit(out, 0);
    put_bit(out, hevc->amp_enabled_flag);
    put_bit(out, hevc->sample_adaptive_offset_enabled_flag);
    put_bit(out, hevc->pcm_enabled_flag);
    put_unsigned(out, hevc->num_short_term_ref_pic_sets);
    put_bit(out, hevc->long_term_ref_pics_present_flag);
    put_bit(out, hevc->sps_temporal_mvp_enabled_flag);
    put_bit(out, hevc->strong_intra_smoothing_enabled_flag);
    put_number(out, 0, 2); /* No usability information, and no extension. */
    put_end(out);
}

static void write_picture_set(struct bit_writer *out, const CUVIDHEVCPICPARAMS *hevc)
{
    enum { PICTURE_SET = 34 };
    start_unit(out, PICTURE_SET);
    put_zero_codes(out, 2); /* The ids. */
    put_bit(out, hevc->dependent_slice_segments_enabled_flag);
    put_bit(out, hevc->output_flag_present_flag);
    put_number(out, hevc->num_extra_slice_header_bits, 3);
    put_bit(out, hevc->sign_data_hiding_enabled_flag);
    put_bit(out, hevc->cabac_init_present_flag);
    put_zero_codes(out, 2); /* The lengths of the reference lists. */
    put_signed(out, hevc->init_qp_minus26);
    put_bit(out, hevc->constrained_intra_pred_flag);
    put_bit(out, hevc->transform_skip_enabled_flag);
    put_bit(out, hevc->cu_qp_delta_enabled_flag);
    if (hevc->cu_qp_delta_enabled_flag)
        put_unsigned(out, hevc->diff_cu_qp_delta_depth);
    put_signed(out, hevc->pps_cb_qp_offset);
    put_signed(out, hevc->pps_cr_qp_offset);
    put_bit(out, hevc->pps_slice_chroma_qp_offsets_present_flag);
    put_bit(out, hevc->weighted_pred_flag);
    put_bit(out, hevc->weighted_bipred_flag);
    put_bit(out, hevc->transquant_bypass_enabled_flag);
    put_bit(out, hevc->tiles_enabled_flag);
    put_bit(out, hevc->entropy_coding_sync_enabled_flag);
    put_bit(out, hevc->loop_filter_across_slices_enabled_flag);
    put_bit(out, 1); /* Deblocking's settings follow. */
    put_bit(out, hevc->deblocking_filter_override_enabled_flag);
    put_bit(out, hevc->pps_deblocking_filter_disabled_flag);
    if (!hevc->pps_deblocking_filter_disabled_flag) {
        put_signed(out, hevc->pps_beta_offset_div2);
        put_signed(out, hevc->pps_tc_offset_div2);
    }
    put_bit(out, 0); /* No scaling lists. */
    put_bit(out, hevc->lists_modification_present_flag);
    put_unsigned(out, hevc->log2_parallel_merge_level_minus2);
    put_bit(out, hevc->slice_segment_header_extension_present_flag);
    put_bit(out, 0); /* No extension. */
    put_end(out);
}

size_t write_parameter_sets(uint8_t *start, const CUVIDHEVCPICPARAMS *hevc)
{
    struct bit_writer out = {.next = start};
    write_sequence_set(&out, hevc);
    write_picture_set(&out, hevc);
    return (size_t)(out.next - start);
}
