#include <sched.h>

#include "config/resources.h"
#include "core/text.h"
#include "tests/unit/config/scratch_files.h"
#include "tests/unit/support.h"

static unsigned cores_in_affinity(void)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    return (unsigned)CPU_COUNT(&allowed);
}

static void assert_detects(unsigned cores, size_t memory)
{
    const struct resources resources = resources_detect(".");
    assert_int_equal(resources.cores, MIN(cores, cores_in_affinity()));
    assert_int_equal(resources.cgroup_memory, memory);
}

static void test_without_limits(void **state)
{
    (void)state;
    assert_detects(cores_in_affinity(), SIZE_MAX);
    scratch_write("proc/self/cgroup", text_of("4:memory:/\n1:cpu:/\n0::/\n"));
    scratch_write("sys/fs/cgroup/cpu.max", text_of("max 100000\n"));
    scratch_write("sys/fs/cgroup/memory.max", text_of("max\n"));
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", text_of("-1\n"));
    scratch_write("sys/fs/cgroup/cpu/cpu.cfs_period_us", text_of("100000\n"));
    scratch_write("sys/fs/cgroup/memory/memory.limit_in_bytes", text_of("9223372036854771712\n"));
    assert_detects(cores_in_affinity(), SIZE_MAX);
}

static void test_version_2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    scratch_write("proc/self/cgroup", text_of("0::/pods/blurd\n"));
    scratch_write("sys/fs/cgroup/pods/blurd/cpu.max", text_of("150000 100000\n"));
    scratch_write("sys/fs/cgroup/pods/blurd/memory.max", text_of("209715200\n"));
    assert_detects(2, 200 * MIB);
    scratch_write("sys/fs/cgroup/pods/cpu.max", text_of("25000 100000\n"));
    scratch_write("sys/fs/cgroup/pods/memory.high", text_of("104857600\n"));
    assert_detects(1, 100 * MIB);
}

static void test_version_1_in_a_container(void **state)
{
    (void)state;
    scratch_write("proc/self/cgroup", text_of("5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"));
    scratch_write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", text_of("50000\n"));
    scratch_write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", text_of("50000\n"));
    scratch_write("sys/fs/cgroup/memory/memory.limit_in_bytes", text_of("268435456\n"));
    assert_detects(1, 256 * MIB);
}

static void test_affinity_limits_the_cores(void **state)
{
    (void)state;
    cpu_set_t before, one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    const int current = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(current, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(resources_detect(".").cores, 1);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

static void test_the_default_budget(void **state)
{
    (void)state;
    assert_int_equal(resources_memory_budget(&(struct resources){1, 8 * GIB, SIZE_MAX}), 4 * GIB);
    assert_int_equal(resources_memory_budget(&(struct resources){1, 8 * GIB, GIB}), 704 * MIB);
    assert_int_equal(resources_memory_budget(&(struct resources){1, GIB, 64 * MIB}), 16 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_without_limits),
        SCRATCH_TEST(test_version_2_takes_the_tightest_ancestor),
        SCRATCH_TEST(test_version_1_in_a_container),
        SCRATCH_TEST(test_affinity_limits_the_cores),
        cmocka_unit_test(test_the_default_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
