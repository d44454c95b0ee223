/* HDR levels as light for an ordinary screen, both from 0 to 1. Any thread.
 *
 * Diffuse white is 203 nits, as in BT.2408. Light up to half of that is kept exactly, and all the
 * rest is squeezed into what remains, so that highlights keep their detail. */
#pragma once

double tone_map_pq(double level);
double tone_map_hlg(double level);

/* The same from light on a scale where diffuse white is 1. */
double tone_map_light(double light);
