/* The parts of a form, whether they came in a multipart body or as the words of a command. Any
 * thread. */
#pragma once

#include "engine/engine.h"

struct part {
    struct bytes name, content;
    bool is_file;
    struct bytes file_name; /* As sent, with any path and escapes. It may be empty. */
};

/* Whether a part of this name is the image. */
bool part_is_image(struct bytes name);

/* Adds the part to `input` as its image, its kernel file, a picture, a spec or one key. The input
 * borrows the content of the first three. Fails as adding to `struct spec_keys` does. */
bool part_take(struct part part, struct job_input *input, struct error *error);

/* Whether `text` is one short line that ends in an extension, as in "photo.jpg". */
bool looks_like_file_name(struct bytes text);
