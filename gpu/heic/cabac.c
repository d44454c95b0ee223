#include "gpu/heic/cabac.h"

enum { STATES = 63, QUARTER = 256, HALF = 512 };

/* The unlikely decision's part of the range, by state and by the range's second and third bits. */
static const uint8_t unlikely_ranges[STATES][4] = {
    {128, 176, 208, 240}, {128, 167, 197, 227}, {128, 158, 187, 216}, {123, 150, 178, 205},
    {116, 142, 169, 195}, {111, 135, 160, 185}, {105, 128, 152, 175}, {100, 122, 144, 166},
    {95, 116, 137, 158},  {90, 110, 130, 150},  {85, 104, 123, 142},  {81, 99, 117, 135},
    {77, 94, 111, 128},   {73, 89, 105, 122},   {69, 85, 100, 116},   {66, 80, 95, 110},
    {62, 76, 90, 104},    {59, 72, 86, 99},     {56, 69, 81, 94},     {53, 65, 77, 89},
    {51, 62, 73, 85},     {48, 59, 69, 80},     {46, 56, 66, 76},     {43, 53, 63, 72},
    {41, 50, 59, 69},     {39, 48, 56, 65},     {37, 45, 54, 62},     {35, 43, 51, 59},
    {33, 41, 48, 56},     {32, 39, 46, 53},     {30, 37, 43, 50},     {29, 35, 41, 48},
    {27, 33, 39, 45},     {26, 31, 37, 43},     {24, 30, 35, 41},     {23, 28, 33, 39},
    {22, 27, 32, 37},     {21, 26, 30, 35},     {20, 24, 29, 33},     {19, 23, 27, 31},
    {18, 22, 26, 30},     {17, 21, 25, 28},     {16, 20, 23, 27},     {15, 19, 22, 25},
    {14, 18, 21, 24},     {14, 17, 20, 23},     {13, 16, 19, 22},     {12, 15, 18, 21},
    {12, 14, 17, 20},     {11, 14, 16, 19},     {11, 13, 15, 18},     {10, 12, 15, 17},
    {10, 12, 14, 16},     {9, 11, 13, 15},      {9, 11, 12, 14},      {8, 10, 12, 14},
    {8, 9, 11, 13},       {7, 9, 11, 12},       {7, 9, 10, 12},       {7, 8, 10, 11},
    {6, 8, 9, 11},        {6, 7, 9, 10},        {6, 7, 8, 9},
};

static const uint8_t states_after_unlikely[STATES] = {
    0,  0,  1,  2,  2,  4,  4,  5,  6,  7,  8,  9,  9,  11, 11, 12, 13, 13, 15, 15, 16,
    16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30,
    30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38,
};

struct cabac_context cabac_context(int initial, int qp)
{
    const int slope = initial / 16 * 5 - 45, offset = initial % 16 * 8 - 16;
    const int level = CLAMP((slope * qp >> 4) + offset, 1, 126);
    return (struct cabac_context){level > 63 ? level - 64 : 63 - level, level > 63};
}

struct cabac cabac_start(uint8_t *out)
{
    return (struct cabac){.out.next = out, .range = HALF - 2};
}

/* The very first bit is always 0, and is left out. */
static void decide(struct cabac *cabac, bool bit)
{
    if (cabac->started)
        put_bit(&cabac->out, bit);
    cabac->started = true;
    for (; cabac->undecided > 0; cabac->undecided--)
        put_bit(&cabac->out, !bit);
}

/* Takes the top bit off a `low` that has just been doubled. */
static void shift_out(struct cabac *cabac)
{
    if (cabac->low >= 2 * HALF) {
        decide(cabac, 1);
        cabac->low -= 2 * HALF;
    } else if (cabac->low >= HALF) {
        cabac->undecided++;
        cabac->low -= HALF;
    } else {
        decide(cabac, 0);
    }
}

static void renormalise(struct cabac *cabac)
{
    for (; cabac->range < QUARTER; cabac->range *= 2) {
        cabac->low *= 2;
        shift_out(cabac);
    }
}

void cabac_put(struct cabac *cabac, struct cabac_context *context, bool decision)
{
    const unsigned unlikely = unlikely_ranges[context->state][cabac->range >> 6 & 3];
    cabac->range -= unlikely;
    if (decision == context->likely) {
        context->state = MIN(context->state + 1, STATES - 1);
    } else {
        cabac->low += cabac->range;
        cabac->range = unlikely;
        context->likely ^= context->state == 0;
        context->state = states_after_unlikely[context->state];
    }
    renormalise(cabac);
}

void cabac_put_plain_zero(struct cabac *cabac)
{
    cabac->low *= 2;
    shift_out(cabac);
}

void cabac_put_end(struct cabac *cabac, bool ends)
{
    cabac->range -= 2;
    if (ends) {
        cabac->low += cabac->range;
        cabac->range = 2;
    }
    renormalise(cabac);
    if (ends) {
        decide(cabac, cabac->low / HALF % 2);
        put_bit(&cabac->out, cabac->low / QUARTER % 2);
        put_end(&cabac->out);
    }
}
