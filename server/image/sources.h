/* The sources that the settings name, and the fetches that each has in hand.
 *
 * Each source has limits of its own, so one that stalls keeps only its own requests waiting. The
 * list never changes, and any thread may use it. */
#pragma once

#include <stdatomic.h>

#include "config/settings.h"
#include "core/queue.h"
#include "engine/threads.h"
#include "source/source.h"

enum {
    LONGEST_SOURCE_NAME = 63,
    MOST_FETCHES = 32, /* From one source at once. */
    /* So many times `queue` may wait for one. A page asks for all its pictures at once, and a
     * browser does not retry one that is refused. */
    WAITING_PER_QUEUE = 4,
};

enum fetch_outcome {
    FETCH_READ,
    FETCH_UNCHANGED, /* The caller has the result already. */
    FETCH_MISSING,
    FETCH_FAILED,  /* Through the source's fault. */
    FETCH_REFUSED, /* By one of blurd's limits, or because the client left. */
    FETCH_OUTCOME_COUNT,
};

struct named_source {
    struct queue line;   /* Requests that wait for a turn. Its lock guards the next two. */
    unsigned fetching;   /* Up to MOST_FETCHES. */
    unsigned turns;      /* Those, and the jobs that have followed. */
    unsigned most_turns; /* Few enough to leave the engine's queue half empty. */

    char name[LONGEST_SOURCE_NAME + 1]; /* Of KEY_NAME_CHARACTERS, so safe as a metric label. */
    bool is_public;
    struct source *source;

    _Atomic size_t fetches;                                     /* Running or waiting. */
    _Atomic size_t held_bytes;                                  /* By unfinished ones. */
    _Atomic uint64_t outcomes[FETCH_OUTCOME_COUNT], bytes_read; /* Totals since the start. */
};

struct sources {
    struct threads threads; /* Each fetch has one. */
    size_t count;
    struct named_source items[];
};

/* `has_credentials` says whether anybody could read a source that is not public. NULL on failure.
 * No error quotes a place. */
struct sources *sources_create(const struct settings *settings, bool has_credentials,
                               struct error *error);

/* Waits for the fetches' threads. Accepts NULL. */
void sources_destroy(struct sources *sources);

/* NULL if there is none of exactly this name. */
struct named_source *sources_find(struct sources *sources, struct bytes name);

/* The most descriptors that all fetches can have open. */
size_t sources_descriptors(const struct sources *sources);

/* Waits in order of arrival for a turn, which lasts for a fetch and then its job. False if `work`
 * is stopped or the deadline comes first. After true, call the other two in order. */
bool source_take_turn(struct named_source *source, struct work *work, double deadline);
void source_end_fetch(struct named_source *source);
void source_end_turn(struct named_source *source);
