#include "core/budget.h"

#include <math.h>

#include "core/memory.h"
#include "core/queue.h"

struct grant_request {
    struct waiter waiter;
    struct account *account;
    size_t more; /* Than it has been granted. */
};

static void dispatch(struct queue *queue);

static struct {
    struct queue queue;   /* Its lock guards the rest. */
    _Atomic size_t limit; /* May be read without the lock. */
    size_t reserved;
    size_t running;     /* The part of `reserved` that running jobs hold, and will give back. */
    size_t out_of_turn; /* The part of `running` that went ahead of a waiting job. */
} budget = {QUEUE_INITIALIZER(dispatch), .limit = SIZE_MAX};

static const struct grant_request *first_request(void)
{
    return (const struct grant_request *)budget.queue.first;
}

static size_t held_by(const struct account *account)
{
    return account->brought + account->charged + account->granted;
}

/* Expects the lock. Every change to an account goes through here, to keep the totals right. */
static void update(struct account *account, struct account changed)
{
    const size_t before = held_by(account), after = held_by(&changed);
    changed.out_of_turn &= changed.running;
    budget.reserved += after - before;
    budget.running += changed.running * after - account->running * before;
    budget.out_of_turn += changed.out_of_turn * after - account->out_of_turn * before;
    *account = changed;
}

static size_t room_beside(size_t taken)
{
    return budget.limit - MIN(taken, budget.limit);
}

/* What uploads, replies and waiting jobs hold: it does not come back when a job ends. */
static size_t standing(void)
{
    return budget.reserved - budget.running;
}

/* Freed blocks are kept for reuse only within what nobody has reserved. */
static void unlock(void)
{
    budget.queue.dispatch(&budget.queue);
    memory_set_cache_limit(room_beside(budget.reserved));
    pthread_mutex_unlock(&budget.queue.lock);
    memory_trim_cache();
}

/* Jobs leave a sixteenth of the budget for new uploads, unless one needs it even alone. */
static bool fits_now(size_t bytes)
{
    const size_t spare = budget.running ? budget.limit / 16 : 0;
    return bytes <= room_beside(budget.reserved + spare);
}

/* A job may pass one that is waiting only with memory that the latter will not need. The waiting
 * job then starts no later for it, so a stream of small jobs cannot starve a large one. */
static bool may_pass(size_t bytes, const struct grant_request *blocked)
{
    return bytes <=
           room_beside(standing() + budget.out_of_turn + blocked->more + budget.limit / 16);
}

/* `blocked` is the first job ahead of this one that does not fit, or NULL. */
static bool grant(const struct grant_request *request, const struct grant_request *blocked)
{
    if (!fits_now(request->more) || (blocked && !may_pass(request->more, blocked)))
        return false;
    struct account changed = *request->account;
    changed.granted += request->more;
    changed.running = true;
    changed.out_of_turn = blocked != NULL;
    update(request->account, changed);
    return true;
}

static void dispatch(struct queue *queue)
{
    const struct grant_request *blocked = NULL;
    for (struct waiter *waiter = queue->first; waiter; waiter = waiter->next) {
        const struct grant_request *request = (const struct grant_request *)waiter;
        if (grant(request, blocked))
            queue_serve(queue, waiter);
        else if (!blocked)
            blocked = request;
    }
}

void memory_set_limit(size_t bytes)
{
    queue_lock(&budget.queue);
    budget.limit = bytes;
    unlock();
}

size_t memory_limit(void)
{
    return budget.limit;
}

size_t memory_reserved(void)
{
    pthread_mutex_lock(&budget.queue.lock);
    const size_t reserved = budget.reserved;
    pthread_mutex_unlock(&budget.queue.lock);
    return reserved;
}

static size_t first_waiter_bytes(void)
{
    return first_request() ? first_request()->more : 0;
}

static bool may_reserve(size_t bytes)
{
    return bytes <= room_beside(MAX(budget.reserved, standing() + first_waiter_bytes()));
}

bool memory_reserve(size_t bytes)
{
    queue_lock(&budget.queue);
    const bool fits = may_reserve(bytes);
    if (fits)
        budget.reserved += bytes;
    unlock();
    return fits;
}

void memory_release(size_t bytes)
{
    if (bytes == 0)
        return;
    queue_lock(&budget.queue);
    budget.reserved -= bytes;
    unlock();
}

size_t memory_shortfall(void)
{
    pthread_mutex_lock(&budget.queue.lock);
    const size_t needed = first_waiter_bytes(), room = room_beside(standing());
    pthread_mutex_unlock(&budget.queue.lock);
    return needed - MIN(room, needed);
}

size_t account_room(const struct account *account)
{
    return account ? room_beside(held_by(account)) : SIZE_MAX;
}

static bool check_room(const struct account *account, size_t more, struct error *error)
{
    return more <= account_room(account) ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "this job needs %zu MiB and blurd's memory budget is %zu MiB; use a smaller "
                "image, or raise the setting memory",
                div_up(held_by(account) + more, MIB), memory_limit() / MIB);
}

static bool refuse(struct account *account, struct error *error)
{
    account->was_refused = true;
    return fail_budget_full(error);
}

bool account_charge(struct account *account, size_t bytes, struct error *error)
{
    if (!account)
        return true;
    if (!check_room(account, bytes, error))
        return false;
    struct account changed = *account;
    changed.charged += bytes;
    queue_lock(&budget.queue);
    const bool fits = may_reserve(bytes);
    if (fits)
        update(account, changed);
    unlock();
    return fits || refuse(account, error);
}

/* For a change that gives memory back, and so cannot fail. */
static void give_back(struct account *account, struct account changed)
{
    queue_lock(&budget.queue);
    update(account, changed);
    unlock();
}

void account_refund(struct account *account, size_t bytes)
{
    if (!account || bytes == 0)
        return;
    struct account changed = *account;
    changed.charged -= bytes;
    give_back(account, changed);
}

bool account_check_grant(const struct account *account, size_t bytes, struct error *error)
{
    return check_room(account, bytes - MIN(account->granted, bytes), error);
}

/* Expects the lock. A job that asks for more may have to wait, so nobody may count on its memory
 * coming back until it has that. */
static struct grant_request ask(struct account *account, size_t bytes, double rank)
{
    struct account changed = *account;
    changed.running = false;
    update(account, changed);
    return (struct grant_request){{.rank = rank}, account, bytes - MIN(account->granted, bytes)};
}

bool account_try_grant(struct account *account, size_t bytes, double rank)
{
    queue_lock(&budget.queue);
    const struct grant_request request = ask(account, bytes, rank), *first = first_request();
    const bool granted = grant(&request, first && first->waiter.rank <= rank ? first : NULL);
    unlock();
    return granted;
}

/* Whether the largest of the waiting requests, this one among them, fits beside all that their jobs
 * hold. Running jobs wait for no memory, so they end, and then any of these can be granted. */
static bool could_all_start(const struct grant_request *request)
{
    size_t held = held_by(request->account), largest = request->more;
    for (const struct waiter *waiter = budget.queue.first; waiter; waiter = waiter->next) {
        const struct grant_request *other = (const struct grant_request *)waiter;
        held += held_by(other->account);
        largest = MAX(largest, other->more);
    }
    return largest <= room_beside(held);
}

bool account_await_grant(struct account *account, size_t bytes, double rank, struct work *work,
                         struct error *error)
{
    queue_lock(&budget.queue);
    struct grant_request request = ask(account, bytes, rank);
    const bool granted =
        could_all_start(&request)
            ? queue_wait(&budget.queue, &request.waiter, work, INFINITY) || fail_stopped(error)
            : refuse(account, error);
    unlock();
    return granted;
}

void account_lower_grant(struct account *account, size_t bytes)
{
    if (!account || bytes >= account->granted)
        return;
    struct account changed = *account;
    changed.granted = bytes;
    changed.running &= bytes > 0;
    give_back(account, changed);
}

void account_close(struct account *account, size_t passed_on)
{
    give_back(account, (struct account){.brought = account->brought + passed_on});
}
