#include "codec/helper/helper.h"

#include <pthread.h>

#include "codec/helper/process.h"
#include "codec/helper/remote.h"
#include "core/log.h"

/* Constant once other threads use codecs, or after the first demand. */
static struct helper_abilities abilities;
static bool on_demand;

bool helper_start(struct error *error)
{
    const struct helper_request request = {.task = HELPER_LIST, .memory_bytes = 8 * MIB};
    struct helper_abilities listed;
    struct call call;
    const bool started = call_start(&call, "helper's", request, (struct call_input){0}, error) &&
                         call_receive(&call, &listed, sizeof listed, NULL, error);
    call_end(&call);
    if (started)
        abilities = listed;
    else
        process_stop();
    return started;
}

void helper_start_or_warn(void)
{
    struct error error;
    if (!helper_start(&error))
        log_message(LOG_LEVEL_WARN, "going on without HEIC, AVIF, TIFF, JPEG XL, PSD and TGA: %s",
                    error.detail);
}

void helper_start_on_demand(void)
{
    on_demand = true;
}

void helper_stop(void)
{
    process_stop();
}

static const struct helper_abilities *demand_abilities(void)
{
    static pthread_once_t demanded = PTHREAD_ONCE_INIT;
    if (on_demand)
        pthread_once(&demanded, helper_start_or_warn);
    return &abilities;
}

bool helper_reads(enum helper_format format)
{
    return demand_abilities()->reads >> format & 1;
}

bool remote_is_present(const struct codec *codec, bool for_writing)
{
    const struct helper_abilities *able = demand_abilities();
    return (for_writing ? able->writes : able->reads) >> codec->remote->id & 1;
}
