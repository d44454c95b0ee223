/* What the GPU's benchmarks share. Any failure ends the program. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codec/codec.h"

/* For calls whose status is 0 on success, as those of CUDA, NPP and nvJPEG are. */
#define CHECK(call) ((call) ? errx(1, "failed: %s", #call) : (void)0)

static inline struct bytes map_file(const char *path)
{
    struct stat status;
    const int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(1, "cannot read %s", path);
    const size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    CHECK(data == MAP_FAILED || close(fd));
    return (struct bytes){data, size};
}

static inline struct image decode_on_host(struct bytes file)
{
    struct reader reader;
    struct image image;
    struct error error;
    if (!reader_open(&reader, file, NULL, &error) ||
        !image_alloc(&image, reader.info.shape, &error) ||
        !reader_read(&reader, &image, NULL, &error))
        errx(1, "%s", error.detail);
    if (image.shape.channels != 3 || image.shape.depth != 8)
        errx(1, "the picture is not 8-bit RGB");
    reader_close(&reader);
    return image;
}
