/* The named kernels: the built-in ones, and those of the kernels setting. A reload makes a new set,
 * and the old one lasts until its last borrower gives it back. Any thread. */
#pragma once

#include "core/digest.h"
#include "filter/spec/kernel_library.h"
#include "front/edition.h"

struct kernel_set {
    struct edition edition;
    struct kernel_library *library; /* It never changes. */
    uint8_t digest[DIGEST_BYTES];   /* Of the library's text. */
    char *_Atomic openapi;          /* The cached OpenAPI document, which lists them; or NULL. */
};

struct named_kernels;

/* `path` may be NULL, and is borrowed. NULL on failure. */
struct named_kernels *named_kernels_create(const char *path, struct error *error);
void named_kernels_destroy(struct named_kernels *kernels); /* Accepts NULL. */

/* Reads the file again, and changes nothing if that fails. */
bool named_kernels_load(struct named_kernels *kernels, struct error *error);

struct kernel_set *named_kernels_borrow(struct named_kernels *kernels);
void kernel_set_give_back(struct kernel_set *set); /* Accepts NULL. */
