# One image for hosts with and without a GPU:
#   docker build -t blurd .
# A smaller one with no CUDA in it:
#   docker build -t blurd --build-arg BUILD_BASE=debian:12 --build-arg RUN_BASE=debian:12-slim .
# Without HEIC, and so without an HEVC decoder: --build-arg MAKE_ARGS=WITHOUT=heif
# Both bases must be the same release of Debian or Ubuntu.
ARG BUILD_BASE=nvidia/cuda:13.0.2-devel-ubuntu24.04
ARG RUN_BASE=ubuntu:24.04

FROM ${BUILD_BASE} AS build
WORKDIR /src
COPY scripts/install-packages.sh scripts/packages.txt scripts/
RUN scripts/install-packages.sh build helper avif tiff jxl stb metadata cuda deb npm
COPY . .
ARG MAKE_ARGS=
# The CUDA runtime is linked in, and npm fetches the models that find faces and people.
RUN make deb ${MAKE_ARGS} && mkdir /out && cp build/*.deb /out/

FROM ${RUN_BASE}
# Installing the package brings in the libraries that the programs link.
RUN --mount=type=bind,from=build,source=/out,target=/mnt \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /mnt/*.deb \
    && apt-get clean && rm -rf /var/lib/apt/lists/*

ENV BLURD_HOST=0.0.0.0 \
    BLURD_DRAIN_DELAY=5
# "void" asks NVIDIA's runtime for no GPU, even if the base image asks for all of them. Docker's
# --gpus and Kubernetes' device plugin override it. GKE mounts the driver under /usr/local/nvidia.
# The video capability brings the library for the GPU's HEVC decoders.
ENV NVIDIA_VISIBLE_DEVICES=void \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65532:65532
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s CMD ["blurd", "--health-check"]
ENTRYPOINT ["blurd"]
