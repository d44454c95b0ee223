/* Finds a request's client behind the proxies of the trusted_proxies setting. One thread loads
 * them; after that any may ask. */
#pragma once

#include <netinet/in.h>

#include "core/error.h"

struct proxies {
    struct address_range *ranges;
    size_t count;
};

/* `setting` may be NULL. Call proxies_free() after either outcome. */
bool proxies_load(struct proxies *proxies, const char *setting, struct error *error);
void proxies_free(struct proxies *proxies);

/* Each proxy appends the address that it was called from to X-Forwarded-For, and whatever stands
 * before that may be forged. So the client is the last hop that is not a trusted proxy; or, if all
 * are, the first. Set `proxies`, add each such header in order, and end with the peer. */
struct client_search {
    const struct proxies *proxies;
    bool found;
    struct in6_addr client; /* An IPv4 address is mapped into IPv6. */
};

void client_search_add(struct client_search *search, struct bytes forwarded_for);
void client_search_end(struct client_search *search, const struct sockaddr *peer,
                       char client[INET6_ADDRSTRLEN]);
