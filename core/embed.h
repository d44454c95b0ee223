/* Builds a file of the source tree into the program. */
#pragma once

#include "core/base.h"

/* Defines `static struct bytes name(void)`; a NUL follows the bytes. The path is from the root of
 * the tree, and the Makefile finds it here to rebuild when the file changes. */
#define EMBED_FILE(name, path)                                                                \
    __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name             \
            "_end: .byte 0\n.popsection");                                                    \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden")));                \
    extern const uint8_t name##_end[] __attribute__((visibility("hidden")));                  \
    static struct bytes name(void)                                                            \
    {                                                                                         \
        return (struct bytes){name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start}; \
    }
