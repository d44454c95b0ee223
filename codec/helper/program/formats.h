/* Each format's tasks, as supervisor.h describes them. mk/helper.mk builds those whose library is
 * there. */
#pragma once

#include "codec/helper/program/supervisor.h"

format_task heic_read, avif_read, avif_write, tiff_read, tiff_write, jxl_read;
format_task psd_read, tga_read, tga_write, metadata_answer;

/* These run in the supervisor, where files can still be opened. Each says whether the library has
 * the coder, which may be a plug-in or a choice of whoever built it. */
bool heic_can_read(void), avif_can_read(void), avif_can_write(void);
