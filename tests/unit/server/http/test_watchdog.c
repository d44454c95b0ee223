#include <sys/socket.h>
#include <unistd.h>

#include "server/http/watchdog.h"
#include "tests/unit/support.h"

/* A Unix socket has no TCP byte counts, just as no socket has under gVisor. */
static void test_without_byte_counts_only_a_surely_slow_transfer_is_evicted(void **state)
{
    (void)state;
    struct watchdog *watchdog = watchdog_create(
        &(struct settings){.idle_timeout = 600, .upload_timeout = 600, .download_timeout = 600});
    enum { LARGE_REPLY, LARGE_UPLOAD, SMALL_REPLY, NEWCOMER, COUNT };
    int sockets[COUNT][2];
    struct watch *watches[COUNT];
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]), 0);
        watches[i] = watch_begin(watchdog, sockets[i][0]);
    }
    static const uint8_t zeros[MIB];
    struct upload body = UPLOAD_EMPTY;
    struct error error;
    body.limit = sizeof zeros;
    memory_set_limit(16 * MIB);
    assert_true(upload_append(&body, (struct bytes){zeros, sizeof zeros}, &error));
    watch_download(watches[LARGE_REPLY], MIB);
    watch_upload(watches[LARGE_UPLOAD], &body);
    watch_download(watches[SMALL_REPLY], KIB);

    for (int tries = 0; tries < 1000 && watchdog_evictable_bytes(watchdog) == 0; tries++)
        usleep(10000);
    assert_true(watch_free_memory(watches[NEWCOMER], 8 * MIB));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(watch_cut(watches[i]), i == SMALL_REPLY ? CUT_EVICTED : CUT_NONE);
        watch_end(watches[i]);
        close(sockets[i][0]);
        close(sockets[i][1]);
    }
    watchdog_destroy(watchdog);
    upload_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_without_byte_counts_only_a_surely_slow_transfer_is_evicted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
