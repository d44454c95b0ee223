/* Who sent a request, as its Authorization header shows. It owns nothing, and does not change when
 * the keys are read again. */
#pragma once

#include "server/callers/word_list.h"

/* All zero for a request that showed nothing, or was refused. */
struct caller {
    bool known;
    char name[LONGEST_CALLER_NAME +
              1]; /* Of its key. The operator chose it, so it may be a label. */
};
