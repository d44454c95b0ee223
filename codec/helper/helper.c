#include "codec/helper/helper.h"

#include "codec/helper/process.h"
#include "codec/helper/remote.h"

static struct helper_abilities abilities; /* Constant once other threads use codecs. */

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

void helper_stop(void)
{
    process_stop();
}

bool helper_reads(enum helper_format format)
{
    return abilities.reads >> format & 1;
}

bool remote_is_present(const struct codec *codec, bool for_writing)
{
    return (for_writing ? abilities.writes : abilities.reads) >> codec->remote->id & 1;
}
