/* Weights of 16 significant bits, whose products with 8-bit samples a float holds exactly. Sums are
 * then several times quicker on a processor with no fused multiply-add. Every back end gets the
 * same weights, and no sum moves by a hundredth of a level for each unit of gain. */
#pragma once

#include "filter/plan/plan.h"

/* If the pass sums 8-bit values in floats, rounds the weights that multiply its source, in their
 * table, and sets `exact_products`. Only copies of the pass may share that table. */
void shorten_weights(struct pass *pass);
