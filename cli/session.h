/* Runs a command's files through the engine, several at once. */
#pragma once

#include "cli/destination.h"
#include "cli/engines.h"

struct session {
    /* The caller opens these three, and closes all four. */
    struct inputs inputs;
    struct recipe recipe;
    struct destination destination;
    struct engines engines;
};

/* Reports each failure and warning on the console. False if any file failed. */
bool session_run(struct session *session, const struct settings *settings);
