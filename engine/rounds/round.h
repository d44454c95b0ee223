/* The kinds of round that engine/job.c puts in order. Only the job's own thread calls these, and
 * only while the job has a plan. */
#pragma once

#include "engine/job_state.h"

/* What a kind of round needs of the host's memory from now on. A job's peak is the sum of all that
 * is lasting, and the most that is passing. */
struct round_memory {
    size_t lasting; /* In use until the job ends. */
    size_t passing; /* In use while this round runs, with the frames that it reads and writes. */
};

struct round {
    bool (*is_due)(const struct job *job);
    struct round_memory (*memory)(struct job *job, unsigned threads);
    /* It may start and end with or without a core. False ends the job. */
    bool (*run)(struct job *job);
};

bool metadata_round_is_due(const struct job *job);
struct round_memory metadata_round_memory(struct job *job, unsigned threads);
bool metadata_round_run(struct job *job);

struct round_memory picture_round_memory(struct job *job, unsigned threads);
bool picture_round_run(struct job *job);

struct round_memory decode_round_memory(struct job *job, unsigned threads);
bool decode_round_run(struct job *job);
/* The round may leave the next frame being decoded. Call this before the job's reader is closed. */
void decode_round_abandon(struct job *job);

bool find_round_is_due(const struct job *job);
struct round_memory find_round_memory(struct job *job, unsigned threads);
bool find_round_run(struct job *job);

struct round_memory filter_round_memory(struct job *job, unsigned threads);
bool filter_round_run(struct job *job);

struct round_memory encode_round_memory(struct job *job, unsigned threads);
bool encode_round_run(struct job *job);

struct round_memory fit_round_memory(struct job *job, unsigned threads);
bool fit_round_run(struct job *job);
