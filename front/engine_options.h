/* Turns settings into the engine's options, alike for every front end. Any thread. */
#pragma once

#include "config/settings.h"
#include "engine/engine.h"

/* The options borrow the settings' text. They have no on_gpu_lost. */
struct engine_options engine_options_of(const struct settings *settings);
