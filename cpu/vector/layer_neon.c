#include "cpu/vector/vector_neon.h"

/* Channels come in fours, so every vector is whole. */
#define read_some(from, left) ((void)(left), read_floats(from))
#define write_some(to, values, left) write_floats(to, values)

#include "cpu/vector/layer_template.h"

void layer_row_neon(const struct cpu_layer *call, int y)
{
    make_row(call, y);
}
