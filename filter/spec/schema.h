/* JSON Schema 2020-12 for specs, made from the descriptions that check them. Any thread.
 *
 * The schemas give each value's plain spelling. The parser also takes looser ones (any letter case,
 * numbers as strings). Of the rules that involve several keys, a validator sees only "give these
 * or those"; the rest are in `x-rules` or the `description` texts. */
#pragma once

#include <cjson/cJSON.h>

#include "filter/spec/kernel_library.h"

/* An object that maps names to schemas; NULL without memory. The caller frees it with
 * cJSON_Delete(). They refer to each other as `reference_prefix` (such as "#/components/schemas/")
 * and then the name.
 *
 *   BlurSpec, ConvolveSpec, ProcessSpec   Each kind of spec.
 *   Step                                  One item of `steps`: its `oneOf` lists every op.
 *   Blur, Convolve, Sharpen...            An op's `properties`, with `op` as a `const`.
 *   BlurGaussian, BlurBox...              An op with types has a `oneOf` of these instead.
 *   Output                                The output keys.
 *   NamedOutput                           One item of `outputs`.
 *   Region                                One item of `regions`. Each op has its own copy.
 *
 * The specs and Step refuse unknown keys; the rest allow them, so that they can be combined. Every
 * op, type and key has a `title` and a `description`, and each op or type has `examples` that work
 * on an image of 200x150 or more. Hints for forms and tables:
 *
 *   x-alpha           On an op or type: premultiply, keep, straight, opaque or over. Absent if a
 *                     key sets it.
 *   x-rules           On an op or type: its `struct rule`s. Each has `key`, the other key as
 *                     `needs` or `excludes`, `complaint`, and any `when` and `among`.
 *   x-kind            On a key: number, integer, boolean, choice, choices, colour, number-or-pair,
 *                     integer-or-pair, number-pair, integer-pair, weights, kernel, element,
 *                     records, box, points, picture, name, steps or outputs. A key that may be a
 *                     pair has its range at the top level, too.
 *   x-shared          On a key that means the same on every op that has it.
 *   x-alias           Another name for a key.
 *   x-synonyms        Maps other words for a key's choices to those choices.
 *   x-usual-maximum   Where a slider should end, if short of `maximum`; with no `minimum`, it
 *                     should start at the negative of this. */
cJSON *schema_definitions(const char *reference_prefix, const struct kernel_library *library);
