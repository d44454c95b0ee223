/* What a decoded mask's levels are, which is enough to judge whether it can hide anything. */
#pragma once

struct mask_levels {
    int least, greatest;
    int greatest_below_top; /* 0 if there is none. */
    int top;                /* The level that covers wholly: 255 or 65535. */
};
