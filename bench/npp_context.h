/* What NPP's functions want to be told of device 0 and of a stream. */
#pragma once

#include <npp.h>

static inline cudaError_t npp_context_for(NppStreamContext *context, cudaStream_t stream)
{
    struct cudaDeviceProp device = {0};
    const cudaError_t status = cudaGetDeviceProperties(&device, 0);
    *context = (NppStreamContext){
        .hStream = stream,
        .nMultiProcessorCount = device.multiProcessorCount,
        .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
        .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
        .nSharedMemPerBlock = device.sharedMemPerBlock,
        .nCudaDevAttrComputeCapabilityMajor = device.major,
        .nCudaDevAttrComputeCapabilityMinor = device.minor,
    };
    return status ? status : cudaStreamGetFlags(stream, &context->nStreamFlags);
}
