#include "server/callers/quota.h"

#include <string.h>

static bool is_same(const struct caller_id *a, const struct caller_id *b)
{
    return a->kind == b->kind && memcmp(a->digest, b->digest, sizeof a->digest) == 0;
}

bool quota_take(struct quota *quota, struct quota_place *place, const struct caller_id *caller,
                struct error *error)
{
    if (quota->limit == 0 || caller->kind == CALLER_UNKNOWN)
        return true;
    size_t held = 0;
    const struct quota_place *other;
    pthread_mutex_lock(&quota->lock);
    LIST_FOREACH (other, &quota->places[caller->digest[0]], link)
        held += is_same(other->holder, caller);
    if (held < quota->limit) {
        place->holder = caller;
        LIST_INSERT_HEAD(&quota->places[caller->digest[0]], place, link);
    }
    pthread_mutex_unlock(&quota->lock);
    return held < quota->limit ||
           fail(error, ERROR_TOO_MANY_REQUESTS,
                "this caller may have %zu job%s in hand at once; try again when one is done",
                quota->limit, quota->limit == 1 ? "" : "s");
}

void quota_give_back(struct quota *quota, struct quota_place *place)
{
    if (!place->holder)
        return;
    pthread_mutex_lock(&quota->lock);
    LIST_REMOVE(place, link);
    pthread_mutex_unlock(&quota->lock);
    place->holder = NULL;
}
