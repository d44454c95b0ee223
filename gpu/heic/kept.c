/* Making a decoder takes 35 to 60 ms, and each serves one size and depth of tile. A job that gets
 * none does not wait, but has the helper decode its file. */
#include "gpu/heic/kept.h"

#include <pthread.h>
#include <string.h>

#include "core/clock.h"

/* The driver makes decoders one at a time. Without this, pictures of ever new sizes would all wait
 * for that while the host's cores stood idle. */
#define SECONDS_BETWEEN_EVICTIONS 0.5

struct slot {
    struct nvdec *decoder; /* NULL while it is being made. */
    struct nvdec_format format;
    size_t bytes; /* 0 for an empty slot. */
    bool taken;
    uint64_t last_use;
};

/* Decoders to destroy once the lock is released, since that is slow. */
struct evicted {
    struct nvdec *decoders[KEPT_MOST_DECODERS];
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot slots[KEPT_MOST_DECODERS];
static uint64_t uses;
static double next_eviction; /* A clock_now() value. */

/* The driver does not say, so this is a little over what an H100's takes. */
static size_t decoder_bytes(struct nvdec_format format)
{
    return 10 * MIB + (size_t)format.width * (size_t)format.height * (format.bits > 8 ? 18 : 9);
}

/* The one that was used last, so that a light load leaves the others to be evicted. */
static struct slot *idle_slot_for(struct nvdec_format format)
{
    struct slot *found = NULL;
    for (struct slot *slot = slots; slot < slots + KEPT_MOST_DECODERS; slot++)
        if (!slot->taken && memcmp(&slot->format, &format, sizeof format) == 0 &&
            (!found || slot->last_use > found->last_use))
            found = slot;
    return found;
}

/* An empty slot, with `bytes` to spare. NULL, with nothing evicted, if that cannot be had. */
static struct slot *make_room(size_t bytes, struct evicted *evicted)
{
    size_t in_use = bytes;
    for (struct slot *slot = slots; slot < slots + KEPT_MOST_DECODERS; slot++)
        in_use += slot->taken ? slot->bytes : 0;
    if (in_use > KEPT_MOST_BYTES)
        return NULL;
    for (;;) {
        struct slot *empty = NULL, *oldest = NULL;
        size_t total = bytes;
        for (struct slot *slot = slots; slot < slots + KEPT_MOST_DECODERS; slot++) {
            total += slot->bytes;
            if (slot->bytes == 0)
                empty = slot;
            else if (!slot->taken && (!oldest || slot->last_use < oldest->last_use))
                oldest = slot;
        }
        if (!oldest || (empty && total <= KEPT_MOST_BYTES))
            return empty;
        if (evicted->count == 0 && clock_now() < next_eviction)
            return NULL;
        next_eviction = clock_now() + SECONDS_BETWEEN_EVICTIONS;
        evicted->decoders[evicted->count++] = oldest->decoder;
        *oldest = (struct slot){0};
    }
}

static struct nvdec *fill(struct slot *slot, struct nvdec_format format)
{
    struct nvdec *decoder = nvdec_create(format);
    pthread_mutex_lock(&lock);
    if (decoder)
        slot->decoder = decoder;
    else
        *slot = (struct slot){0};
    pthread_mutex_unlock(&lock);
    return decoder;
}

struct nvdec *kept_take(struct nvdec_format format)
{
    if (!nvdec_supports(format))
        return NULL;
    struct evicted evicted = {0};
    pthread_mutex_lock(&lock);
    struct slot *slot = idle_slot_for(format);
    if (!slot)
        slot = make_room(decoder_bytes(format), &evicted);
    struct nvdec *decoder = slot ? slot->decoder : NULL;
    if (slot)
        *slot = (struct slot){decoder, format, decoder_bytes(format), .taken = true};
    pthread_mutex_unlock(&lock);
    while (evicted.count > 0)
        nvdec_destroy(evicted.decoders[--evicted.count]);
    return slot && !decoder ? fill(slot, format) : decoder;
}

void kept_give_back(struct nvdec *decoder)
{
    const bool broken = nvdec_is_broken(decoder);
    pthread_mutex_lock(&lock);
    for (struct slot *slot = slots; slot < slots + KEPT_MOST_DECODERS; slot++)
        if (slot->decoder == decoder) {
            slot->taken = false;
            slot->last_use = ++uses;
            if (broken)
                *slot = (struct slot){0};
        }
    pthread_mutex_unlock(&lock);
    if (broken)
        nvdec_destroy(decoder);
}

void kept_destroy_all(void)
{
    next_eviction = 0;
    for (struct slot *slot = slots; slot < slots + KEPT_MOST_DECODERS; slot++) {
        nvdec_destroy(slot->decoder);
        *slot = (struct slot){0};
    }
}
