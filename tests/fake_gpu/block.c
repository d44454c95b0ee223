/* This file is built without sanitizers, which would lose track of the stack in it. */
#include "tests/fake_gpu/block.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Not a power of two, so that the stacks' tops use different cache sets. */
#define STACK_BYTES (128 * KIB + 576)

/* A warp runs ahead of the others through so many warp calls. Then it lets them run, since it may
 * be polling for something that one of them will write. */
enum { WARP_CALLS_IN_A_ROW = 256 };

/* Where a fibre will go on. ucontext.h only starts fibres, since each switch by it is a
 * system call. */
typedef void *resume_point[5];

struct thread {
    resume_point resume;
    struct fake_index index;
    const char *site; /* Where it waits; NULL if it is ready, or has ended. */
    unsigned mask;
    void *operands;
    fake_combine *combine;
};

struct warp {
    unsigned alive, waiting; /* Bit masks of lanes. Only warp calls count as waiting here. */
};

/* Each host thread that runs kernels has one. Its fibres last from launch to launch. */
struct processor {
    const struct fake_grid *grid;
    const void *arguments;
    resume_point host;
    int fibre_count, thread_count, current;
    bool descending;
    unsigned launches, warp_calls;
    struct fake_votes votes, last_votes;
    unsigned ready_first, ready_end; /* A double-ended queue of threads, in a ring. */
    uint16_t ready[FAKE_MAX_THREADS];
    struct warp warps[FAKE_MAX_THREADS / FAKE_WARP];
    struct thread threads[FAKE_MAX_THREADS];
    _Alignas(64) char stacks[FAKE_MAX_THREADS][STACK_BYTES];
};

__thread struct fake_position fake_position;
static __thread struct processor *self;

static void long_jump(resume_point to)
{
    __builtin_longjmp(to, 1);
}

/* Called through this, so that the compiler assumes nothing of what happens before it returns. */
static void (*const volatile jump)(resume_point to) = long_jump;

static __attribute__((noinline)) void switch_fibre(resume_point from, resume_point to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

static void push_back(int thread)
{
    self->ready[self->ready_end++ % FAKE_MAX_THREADS] = (uint16_t)thread;
}

static void push_front(int thread)
{
    self->ready[--self->ready_first % FAKE_MAX_THREADS] = (uint16_t)thread;
}

static bool is_alive(int thread)
{
    return self->warps[thread / FAKE_WARP].alive >> thread % FAKE_WARP & 1;
}

static void release_all(void)
{
    for (int i = 0; i < self->thread_count; i++) {
        const int thread = self->descending ? self->thread_count - 1 - i : i;
        self->threads[thread].site = NULL;
        if (is_alive(thread))
            push_back(thread);
    }
    self->last_votes = self->votes;
    self->votes = (struct fake_votes){0};
}

static void report_deadlock(void)
{
    const struct fake_index block = fake_position.block;
    fprintf(stderr, "fake GPU: deadlock in block (%u, %u, %u)\n", block.x, block.y, block.z);
    for (int first = 0, end = 0; first < self->thread_count; first = end) {
        const char *site = self->threads[first].site;
        while (end < self->thread_count && self->threads[end].site == site)
            end++;
        fprintf(stderr, "  threads %d to %d: %s\n", first, end - 1, site ? site : "ended");
    }
    abort();
}

/* No thread is ready. Those that have not ended must all be at one barrier. */
static void pass_barrier(void)
{
    const char *barrier = NULL;
    for (int i = 0; i < self->thread_count; i++) {
        const char *site = self->threads[i].site;
        if (self->warps[i / FAKE_WARP].waiting || (site && barrier && site != barrier))
            report_deadlock();
        barrier = site ? site : barrier;
    }
    release_all();
}

/* Switches to the next thread that is ready, or to the host if the block has ended. */
static void run_next(resume_point from)
{
    if (self->ready_first == self->ready_end)
        pass_barrier();
    if (self->ready_first == self->ready_end) {
        switch_fibre(from, self->host);
        return;
    }
    self->current = self->ready[self->ready_first++ % FAKE_MAX_THREADS];
    struct thread *next = &self->threads[self->current];
    fake_position.thread = next->index;
    fake_position.lane = self->current % FAKE_WARP;
    switch_fibre(from, next->resume);
}

struct fake_votes fake_barrier(const char *site, bool vote)
{
    struct thread *thread = &self->threads[self->current];
    thread->site = site;
    self->votes.yes += vote;
    self->votes.all++;
    run_next(thread->resume);
    return self->last_votes;
}

/* Completes the warp call in which this thread waits, if all its lanes have come. */
static void try_warp_call(int thread)
{
    struct warp *warp = &self->warps[thread / FAKE_WARP];
    const struct thread call = self->threads[thread];
    const unsigned lanes = call.mask & warp->alive;
    if ((warp->waiting & lanes) != lanes || !(lanes >> thread % FAKE_WARP & 1))
        return;
    const int first = thread - thread % FAKE_WARP;
    void *operands[FAKE_WARP];
    for (int lane = 0; lane < FAKE_WARP; lane++) {
        const struct thread *other = &self->threads[first + lane];
        operands[lane] = lanes >> lane & 1 ? other->operands : NULL;
        if (lanes >> lane & 1 && (other->site != call.site || other->mask != call.mask))
            return;
    }
    if (call.combine)
        call.combine(operands);
    warp->waiting &= ~lanes;
    void (*const push)(int) = ++self->warp_calls % WARP_CALLS_IN_A_ROW ? push_front : push_back;
    for (int i = 0; i < FAKE_WARP; i++) {
        const int lane = self->descending ? i : FAKE_WARP - 1 - i;
        if (lanes >> lane & 1) {
            self->threads[first + lane].site = NULL;
            push(first + lane);
        }
    }
}

void fake_warp_call(const char *site, unsigned mask, void *operands, fake_combine *combine)
{
    struct thread *thread = &self->threads[self->current];
    struct warp *warp = &self->warps[self->current / FAKE_WARP];
    thread->site = site;
    thread->mask = mask;
    thread->operands = operands;
    thread->combine = combine;
    warp->waiting |= 1U << fake_position.lane;
    if (!(mask & warp->alive & ~warp->waiting))
        try_warp_call(self->current);
    run_next(thread->resume);
}

void fake_yield(void)
{
    push_back(self->current);
    run_next(self->threads[self->current].resume);
}

/* Lanes that were waiting only for this one can now go on. */
static void end_thread(int thread)
{
    struct warp *warp = &self->warps[thread / FAKE_WARP];
    warp->alive &= ~(1U << thread % FAKE_WARP);
    for (int lane = 0; warp->waiting && lane < FAKE_WARP; lane++)
        if (warp->waiting >> lane & 1)
            try_warp_call(thread - thread % FAKE_WARP + lane);
}

static void fibre_main(void)
{
    const int thread = self->fibre_count++;
    switch_fibre(self->threads[thread].resume, self->host);
    for (;;) {
        self->grid->kernel(self->arguments);
        end_thread(thread);
        run_next(self->threads[thread].resume);
    }
}

static void add_fibre(void)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = self->stacks[self->fibre_count], .ss_size = STACK_BYTES};
    makecontext(&context, fibre_main, 0);
    if (!__builtin_setjmp(self->host))
        setcontext(&context);
}

static pthread_key_t processor_key;

static void destroy_processor(void *processor)
{
    munmap(processor, sizeof(struct processor));
}

static __attribute__((constructor)) void create_processor_key(void)
{
    pthread_key_create(&processor_key, destroy_processor);
}

static void create_processor(void)
{
    self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (self == MAP_FAILED)
        abort();
    madvise(self, sizeof *self, MADV_NOHUGEPAGE); /* Only the top of each stack is touched. */
    pthread_setspecific(processor_key, self);
}

static size_t count_of(struct fake_index size)
{
    return (size_t)size.x * size.y * size.z;
}

static struct fake_index index_of(size_t number, struct fake_index size)
{
    return (struct fake_index){number % size.x, number / size.x % size.y, number / size.x / size.y};
}

static void run_block(void)
{
    memset(fake_position.dynamic_shared, 0xcd, self->grid->shared_bytes);
    for (int first = 0; first < self->thread_count; first += FAKE_WARP)
        self->warps[first / FAKE_WARP].alive =
            ~0U >> (FAKE_WARP - MIN(self->thread_count - first, FAKE_WARP));
    release_all();
    pthread_mutex_lock(self->grid->static_shared_lock);
    run_next(self->host);
    pthread_mutex_unlock(self->grid->static_shared_lock);
}

void fake_run_grid(const struct fake_grid *grid, const void *arguments)
{
    if (!self)
        create_processor();
    self->grid = grid;
    self->arguments = arguments;
    /* The parity has no period, so each kernel of a repeated sequence gets both orders. */
    self->descending = __builtin_parity(self->launches++);
    self->thread_count = (int)count_of(grid->threads);
    while (self->fibre_count < self->thread_count)
        add_fibre();
    for (int i = 0; i < self->thread_count; i++)
        self->threads[i].index = index_of((size_t)i, grid->threads);

    fake_position = (struct fake_position){.block_size = grid->threads,
                                           .grid_size = grid->blocks,
                                           .dynamic_shared = malloc(grid->shared_bytes)};
    const size_t blocks = count_of(grid->blocks);
    for (size_t i = 0; i < blocks; i++) {
        fake_position.block = index_of(self->descending ? blocks - 1 - i : i, grid->blocks);
        run_block();
    }
    free(fake_position.dynamic_shared);
}
