/* In place of the header that loads libnvcuvid. tests/fake_gpu/nvcuvid.c has the functions. */
#pragma once

#include <stdlib.h>

#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_cuviddec.h>

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
typedef struct {
    tcuvidGetDecoderCaps *cuvidGetDecoderCaps;
    tcuvidCreateDecoder *cuvidCreateDecoder;
    tcuvidDestroyDecoder *cuvidDestroyDecoder;
    tcuvidDecodePicture *cuvidDecodePicture;
    tcuvidGetDecodeStatus *cuvidGetDecodeStatus;
    tcuvidMapVideoFrame *cuvidMapVideoFrame;
    tcuvidUnmapVideoFrame *cuvidUnmapVideoFrame;
} CuvidFunctions;
// NOLINTEND(readability-identifier-naming)

/* Fails if the variable FAKE_NO_NVCUVID is set. */
int cuvid_load_functions(CuvidFunctions **functions, void *log_context);
void cuvid_free_functions(CuvidFunctions **functions);
