#include "server/http/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"

enum { BACKLOG = 4096, HEALTH_CHECK_SECONDS = 3 };

static struct addrinfo *resolve(const struct settings *settings, struct error *error)
{
    struct bytes name = text_of(settings->host);
    if (text_skip(&name, "["))
        name = text_cut(&name, ']');
    char host[NI_MAXHOST], port[NI_MAXSERV];
    snprintf(host, sizeof host, "%.*s", (int)name.size, name.data);
    snprintf(port, sizeof port, "%zu", settings->port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    const int problem = getaddrinfo(host, port, &hints, &found);
    if (problem)
        fail(error, ERROR_BAD_SPEC, "host must be an address or a name; got \"%s\": %s",
             settings->host, gai_strerror(problem));
    return problem ? NULL : found;
}

/* Tries `prepare` on a socket for each of the host's addresses, passing over those that are not
 * this machine's. Returns the socket for which it succeeds, or -1. */
static int open_socket(const struct settings *settings, const char *purpose,
                       bool (*prepare)(int fd, const struct addrinfo *address), struct error *error)
{
    struct addrinfo *addresses = resolve(settings, error);
    if (!addresses)
        return -1;
    int fd = -1, problem = EADDRNOTAVAIL;
    for (const struct addrinfo *address = addresses;
         address && fd < 0 && (problem == EADDRNOTAVAIL || problem == EAFNOSUPPORT);
         address = address->ai_next) {
        fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && prepare(fd, address))
            break;
        problem = errno;
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(addresses);
    if (fd < 0)
        fail(error, problem == EADDRNOTAVAIL ? ERROR_BAD_SPEC : ERROR_INTERNAL,
             "cannot %s host %s, port %zu: %s", purpose, settings->host, settings->port,
             strerror(problem));
    return fd;
}

static bool prepare_to_listen(int fd, const struct addrinfo *address)
{
    const int on = 1, off = 0;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    /* Connections inherit this. Without it the kernel would buffer megabytes of an unread reply,
     * where neither the memory budget nor download_timeout applies. */
    const int most_unsent = 512 * KIB;
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent, sizeof most_unsent);
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    return bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0 &&
           fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

int listener_open(const struct settings *settings, struct error *error)
{
    return open_socket(settings, "listen on", prepare_to_listen, error);
}

/* The bind fails unless the address is this machine's, so the check never reaches another host.
 * Linux treats a connection to a wildcard address as one to loopback. */
static bool prepare_to_probe(int fd, const struct addrinfo *address)
{
    const struct timeval patience = {.tv_sec = HEALTH_CHECK_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } source;
    memcpy(&source, address->ai_addr, address->ai_addrlen);
    source.v4.sin_port = 0; /* Both families keep the port here. */
    return bind(fd, &source.any, address->ai_addrlen) == 0 &&
           connect(fd, address->ai_addr, address->ai_addrlen) == 0;
}

bool listener_check_health(const struct settings *settings, struct error *error)
{
    static const char request[] =
        "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    const int fd = open_socket(settings, "reach", prepare_to_probe, error);
    if (fd < 0)
        return false;
    char reply[1024] = "";
    const bool answered = send(fd, request, sizeof request - 1, MSG_NOSIGNAL) > 0 &&
                          recv(fd, reply, sizeof reply - 1, MSG_WAITALL) > 0;
    close(fd);
    if (!answered)
        return fail(error, ERROR_INTERNAL, "/healthz did not answer");
    struct bytes rest = text_of(reply);
    const struct bytes line = text_cut(&rest, '\r');
    struct bytes status = line;
    return text_skip(&status, "HTTP/1.1 200 ") ||
           fail(error, ERROR_INTERNAL, "/healthz answered %.*s", TEXT_EXCERPT(line));
}

void address_describe(const struct sockaddr *address, char text[ADDRESS_TEXT_SIZE])
{
    const bool v6 = address->sa_family == AF_INET6;
    char host[64] = "", port[8] = "";
    getnameinfo(address, v6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, ADDRESS_TEXT_SIZE, v6 ? "[%s]:%s" : "%s:%s", host, port);
}
