/* Holds the finished files to `max_bytes`. A still has had all its tries in the encode round, while
 * its pixels were in hand. An animation's frames are not kept, so each try starts the job again. */
#include "engine/job_open.h"
#include "engine/job_plan.h"
#include "engine/rounds/round.h"

struct round_memory fit_round_memory(struct job *job, unsigned threads)
{
    /* The best file so far. An animation's is charged as it grows. */
    struct round_memory memory = {0};
    for (int i = 0; !job_is_animated(job) && i < job->plan->result_count; i++)
        if (job->limits[i].max_bytes)
            memory.lasting +=
                MIN(job->limits[i].max_bytes, writer_bytes(&job->writers[i], threads));
    return memory;
}

bool fit_round_run(struct job *job)
{
    bool again = false;
    for (int i = 0; i < job->plan->result_count; i++)
        if (job->writers[i].file.data)
            again |= size_limit_try(&job->limits[i], &job->writers[i]);
    if (again) {
        job_drop_plan(job);
        job->frames_done = 0;
        return job_take_core(job) && job_reopen_image(job);
    }
    for (int i = 0; i < job->plan->result_count; i++)
        if (!size_limit_finish(&job->limits[i], &job->writers[i], job->error))
            return spec_fail_within_result(job->notes.results[i].name[0], i, job->error);
    job->fitted = true;
    return true;
}
