#include "server/callers/proxies.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "server/callers/word_list.h"

enum { V4_BITS = 32, V6_BITS = 128, V4_OFFSET = 12 /* Within a mapped address. */ };

struct address_range {
    struct in6_addr start;
    unsigned prefix_bits;
};

static struct in6_addr mapped(struct in_addr v4)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.s6_addr + V4_OFFSET, &v4, sizeof v4);
    return address;
}

/* Returns the length in bits of the kind of address that `text` is, or 0 if it is none. */
static unsigned read_address(struct bytes text, struct in6_addr *address)
{
    char string[INET6_ADDRSTRLEN];
    if (text.size >= sizeof string)
        return 0;
    snprintf(string, sizeof string, "%.*s", (int)text.size, text.data);
    struct in_addr v4;
    if (inet_pton(AF_INET, string, &v4) != 1)
        return inet_pton(AF_INET6, string, address) == 1 ? V6_BITS : 0;
    *address = mapped(v4);
    return V4_BITS;
}

static bool read_range(const char *item, struct address_range *range)
{
    struct bytes prefix = text_of(item);
    const unsigned width = read_address(text_cut(&prefix, '/'), &range->start);
    double bits = width;
    if (width == 0 || (strchr(item, '/') && !text_to_number(prefix, &bits)) || bits < 0 ||
        bits > width || bits != floor(bits))
        return false;
    range->prefix_bits = V6_BITS - width + (unsigned)bits;
    return true;
}

static bool read_ranges(struct proxies *proxies, const struct word_list *list, struct error *error)
{
    proxies->ranges = calloc(list->count, sizeof *proxies->ranges);
    if (!proxies->ranges)
        return fail_out_of_memory(error);
    for (; proxies->count < list->count; proxies->count++) {
        const char *item = list->words[proxies->count].text;
        if (!read_range(item, &proxies->ranges[proxies->count]))
            return fail(error, ERROR_BAD_SPEC,
                        "\"%s\" is not an address, or a range such as 10.0.0.0/8", item);
    }
    return true;
}

bool proxies_load(struct proxies *proxies, const char *setting, struct error *error)
{
    *proxies = (struct proxies){0};
    struct word_list list = {0};
    const bool ok = word_list_add(&list, text_of(setting ? setting : ""), error) &&
                    (list.count == 0 || read_ranges(proxies, &list, error));
    word_list_free(&list);
    return ok || fail(error, error->code, "trusted_proxies: %s", error->detail);
}

void proxies_free(struct proxies *proxies)
{
    free(proxies->ranges);
    *proxies = (struct proxies){0};
}

static bool is_within(const struct in6_addr *address, const struct address_range *range)
{
    const uint8_t *ours = address->s6_addr, *start = range->start.s6_addr;
    const unsigned bytes = range->prefix_bits / 8, bits = range->prefix_bits % 8;
    return memcmp(ours, start, bytes) == 0 &&
           (bits == 0 || (ours[bytes] ^ start[bytes]) >> (8 - bits) == 0);
}

static bool is_trusted(const struct proxies *proxies, const struct in6_addr *address)
{
    for (size_t i = 0; i < proxies->count; i++)
        if (is_within(address, &proxies->ranges[i]))
            return true;
    return false;
}

static void add_hop(struct client_search *search, struct in6_addr hop)
{
    if (!search->found || !is_trusted(search->proxies, &hop))
        search->client = hop;
    search->found = true;
}

/* Some proxies add a port: 192.0.2.1:4711, or [2001:db8::1]:4711. */
static bool read_hop(struct bytes text, struct in6_addr *hop)
{
    if (text_skip(&text, "["))
        return read_address(text_cut(&text, ']'), hop);
    return read_address(text, hop) || read_address(text_cut(&text, ':'), hop);
}

void client_search_add(struct client_search *search, struct bytes forwarded_for)
{
    while (forwarded_for.size) {
        const struct bytes text = text_trim(text_cut(&forwarded_for, ','));
        struct in6_addr hop;
        if (read_hop(text, &hop))
            add_hop(search, hop);
        else if (text.size > 0)
            search->found = false; /* Hops before an "unknown" may be forged. */
    }
}

void client_search_end(struct client_search *search, const struct sockaddr *peer,
                       char client[INET6_ADDRSTRLEN])
{
    add_hop(search, peer->sa_family == AF_INET6
                        ? ((const struct sockaddr_in6 *)peer)->sin6_addr
                        : mapped(((const struct sockaddr_in *)peer)->sin_addr));
    const bool v4 = IN6_IS_ADDR_V4MAPPED(&search->client);
    inet_ntop(v4 ? AF_INET : AF_INET6, search->client.s6_addr + (v4 ? V4_OFFSET : 0), client,
              INET6_ADDRSTRLEN);
}
