#include "server/http/tcp.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

struct tcp_totals tcp_totals(int fd)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    return (struct tcp_totals){info.tcpi_bytes_received, info.tcpi_bytes_acked};
}

bool tcp_is_closed(int fd)
{
    struct pollfd event = {fd, POLLRDHUP, 0};
    return poll(&event, 1, 0) > 0;
}

void tcp_shut_down(int fd, bool discard_unsent)
{
    const struct linger reset = {.l_onoff = 1, .l_linger = 0};
    if (discard_unsent)
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    shutdown(fd, SHUT_RDWR);
}
