/* The fake GPU itself: it must refuse what a device refuses, and not let a faulty kernel pass. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/runtime/warp.cuh"

extern "C" {
#include <cmocka.h>
}

namespace
{

__global__ void do_nothing()
{
}

void launches_have_a_devices_limits(void **)
{
    const auto without_opting_in = [](size_t shared_bytes) {
        const cudaLaunchConfig_t config = {1, 1, shared_bytes, nullptr, {}, 0};
        return cudaLaunchKernelEx(&config, do_nothing);
    };
    assert_int_equal(without_opting_in(48 * KIB), cudaSuccess);
    assert_int_equal(without_opting_in(48 * KIB + 1), cudaErrorInvalidValue);
    assert_int_equal(launch(do_nothing, {1, 1024, 64 * KIB}, nullptr), cudaSuccess);
    assert_int_equal(launch(do_nothing, {1, 1, 64 * KIB + 1}, nullptr), cudaErrorInvalidValue);
    const launch_shape refused[] = {{0, 1}, {{1, 65536}, 1}, {1, {32, 33}}, {1, {1, 1, 65}}};
    for (const launch_shape &shape : refused)
        assert_int_equal(launch(do_nothing, shape, nullptr), cudaErrorInvalidConfiguration);
}

/* Only half of the warp takes part in the first shuffle, and the last four lanes in none. */
__global__ void shuffle_in_parts(int4 *out)
{
    const int lane = threadIdx.x;
    if (lane >= 28)
        return;
    if (lane < 16)
        out[lane].x = __shfl_down_sync(0xffff, lane, 3, 8);
    out[lane].y = __shfl_sync(WHOLE_WARP, lane, 5, 4);
    out[lane].z = (int)__ballot_sync(WHOLE_WARP, lane % 2);
    out[lane].w = __syncthreads_count(lane < 30);
}

void masks_and_widths_divide_a_warp(void **)
{
    for (int turn = 0; turn < 4; turn++) {
        int4 out[WARP];
        assert_int_equal(launch(shuffle_in_parts, {1, WARP}, nullptr, +out), cudaSuccess);
        for (int lane = 0; lane < 28; lane++) {
            assert_true(lane >= 16 || out[lane].x == (lane % 8 < 5 ? lane + 3 : lane));
            assert_int_equal(out[lane].y, lane / 4 * 4 + 1);
            assert_int_equal(out[lane].z, 0x0aaaaaaa);
            assert_int_equal(out[lane].w, 28);
        }
    }
}

__global__ void read_without_barrier(unsigned *out, unsigned writer, unsigned value)
{
    __shared__ unsigned word;
    if (threadIdx.x == writer)
        word = value;
    if (threadIdx.x == 63 - writer)
        *out = word;
}

void a_missing_barrier_shows_whichever_thread_writes(void **)
{
    unsigned value = 0;
    for (unsigned writer = 0; writer < 64; writer += 63) {
        int wrong = 0;
        for (int turn = 0; turn < 4; turn++) {
            unsigned out;
            launch(read_without_barrier, {1, 64}, nullptr, &out, writer, ++value);
            wrong += out != value;
        }
        assert_true(wrong > 0);
    }
}

__global__ void poll_another_warp(volatile int *flag)
{
    if (threadIdx.x / WARP == 1)
        *flag = 1;
    while (__any_sync(WHOLE_WARP, !*flag))
        continue;
}

void a_warp_that_polls_lets_the_others_run(void **)
{
    int flag = 0;
    assert_int_equal(launch(poll_another_warp, {1, 3 * WARP}, nullptr, &flag), cudaSuccess);
    assert_int_equal(flag, 1);
}

__global__ void take_different_barriers()
{
    if (threadIdx.x < WARP)
        __syncthreads();
    else
        __syncthreads();
}

__global__ void leave_a_lane_out()
{
    if (threadIdx.x > 0)
        warp_sum(1);
    __syncthreads();
}

void assert_deadlocks(void (*kernel)())
{
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {};
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(ends[1], STDERR_FILENO);
        _exit(launch(kernel, {1, 2 * WARP}, nullptr));
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char report[1000] = {};
    assert_true(read(ends[0], report, sizeof report - 1) > 0);
    close(ends[0]);
    assert_non_null(strstr(report, "deadlock"));
    assert_non_null(strstr(report, __FILE__));
}

void a_deadlock_aborts_and_says_where(void **)
{
    assert_deadlocks(take_different_barriers);
    assert_deadlocks(leave_a_lane_out);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(launches_have_a_devices_limits),
        cmocka_unit_test(masks_and_widths_divide_a_warp),
        cmocka_unit_test(a_missing_barrier_shows_whichever_thread_writes),
        cmocka_unit_test(a_warp_that_polls_lets_the_others_run),
        cmocka_unit_test(a_deadlock_aborts_and_says_where),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
