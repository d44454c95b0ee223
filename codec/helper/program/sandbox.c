#include "codec/helper/program/sandbox.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "codec/helper/protocol.h"

#define THREAD_STACK_BYTES MIB
#define NAMESPACES (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS)

static struct sock_filter instructions[512];
static struct sock_fprog filter = {.filter = instructions};
static size_t program_bytes; /* The address space that a worker starts with. */

/* A system call is allowed if an argument, under a mask, has a value. With no mask it always is. */
static const struct rule {
    int call;
    unsigned argument;
    uint32_t mask, value;
} rules[] = {
    {SCMP_SYS(read), 0, UINT32_MAX, HELPER_SOCKET},
    {SCMP_SYS(write), 0, UINT32_MAX, HELPER_SOCKET},

    /* Memory, but no new code. */
    {SCMP_SYS(mmap), 2, PROT_EXEC, 0},
    {SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
    {SCMP_SYS(madvise), 2, UINT32_MAX, MADV_DONTNEED},
    {SCMP_SYS(madvise), 2, UINT32_MAX, MADV_HUGEPAGE},
    {.call = SCMP_SYS(brk)},
    {.call = SCMP_SYS(mremap)},
    {.call = SCMP_SYS(munmap)},

    /* Threads, but no processes. */
    {SCMP_SYS(clone), 0, CLONE_THREAD | CLONE_FILES | NAMESPACES, CLONE_THREAD | CLONE_FILES},
    {.call = SCMP_SYS(futex)},
    {.call = SCMP_SYS(set_robust_list)},
    {.call = SCMP_SYS(rseq)},
    {.call = SCMP_SYS(sched_yield)},
    {SCMP_SYS(sched_getaffinity), 0, UINT32_MAX, 0},
    {.call = SCMP_SYS(rt_sigaction)},
    {.call = SCMP_SYS(rt_sigprocmask)},
    {.call = SCMP_SYS(rt_sigreturn)},
    {.call = SCMP_SYS(restart_syscall)},
    {.call = SCMP_SYS(exit)},
    {.call = SCMP_SYS(exit_group)},

    {.call = SCMP_SYS(clock_gettime)},
    {.call = SCMP_SYS(gettimeofday)},
    {.call = SCMP_SYS(getrandom)},
};

static int add_rule(scmp_filter_ctx context, const struct rule *rule)
{
    const struct scmp_arg_cmp test = {rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value};
    return seccomp_rule_add_array(context, SCMP_ACT_ALLOW, rule->call, rule->mask != 0, &test);
}

/* Other system calls fail with EPERM rather than kill the worker: libraries try to read /proc
 * and /sys, and carry on if they cannot. The filter is compiled here once, to spare each worker the
 * time. */
static bool compile_filter(void)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    /* seccomp cannot inspect clone3's flags. ENOSYS makes the C library fall back to clone. */
    bool ok =
        context && seccomp_rule_add(context, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0) == 0;
    /* On loading a filter, the kernel runs it once for every system call. So one that is laid
     * out as a binary tree loads sooner. */
    ok = ok && seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2) == 0;
    for (size_t i = 0; ok && i < COUNT_OF(rules); i++)
        ok = add_rule(context, &rules[i]) == 0;

    const int file = ok ? memfd_create("filter", 0) : -1;
    ok = file >= 0 && seccomp_export_bpf(context, file) == 0;
    const ssize_t size = ok ? pread(file, instructions, sizeof instructions, 0) : 0;
    filter.len = (unsigned short)((size_t)size / sizeof *instructions);
    if (file >= 0)
        close(file);
    seccomp_release(context);
    return size > 0 && (size_t)size < sizeof instructions;
}

/* The limit is on address space, so the C library must not reserve much that it does not use: 64
 * MiB for each thread's heap, and 8 for its stack. */
static bool tune_memory(void)
{
    mallopt(M_ARENA_MAX, 1);
    /* Decoders free and allocate for each tile, and fresh pages cost more than the decoding. */
    mallopt(M_MMAP_THRESHOLD, (int)(4 * MIB));
    mallopt(M_TRIM_THRESHOLD, (int)(16 * MIB));
    malloc_trim(0); /* Once here, rather than again in every worker. */
    pthread_attr_t attributes;
    return pthread_attr_init(&attributes) == 0 &&
           pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES) == 0 &&
           pthread_setattr_default_np(&attributes) == 0;
}

static bool measure_program(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return false;
    if (fgets(line, sizeof line, file))
        program_bytes = strtoul(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    fclose(file);
    return program_bytes > 0;
}

static bool set_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit = (struct rlimit){MIN(soft, limit.rlim_max), MIN(hard, limit.rlim_max)};
    return setrlimit(resource, &limit) == 0;
}

bool sandbox_prepare(void)
{
    /* A core dump would put a caller's picture on the disk. */
    return compile_filter() && tune_memory() && measure_program() &&
           prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool sandbox_enter(size_t memory_bytes, unsigned seconds)
{
    for (int descriptor = 0; descriptor < HELPER_SOCKET; descriptor++)
        close(descriptor);
    closefrom(HELPER_SOCKET + 1);
    const size_t address_space = program_bytes + sizeof(struct helper_window) + memory_bytes;
    /* The soft limit on time sends SIGXCPU, which counts as a crash. The hard one sends SIGKILL. */
    return set_limit(RLIMIT_AS, address_space, address_space) &&
           (seconds == 0 || set_limit(RLIMIT_CPU, seconds, seconds + 1)) &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}
