#include "server/image/tag.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WEAK "W/" /* The two back ends give the same pixels, but not always the same bytes. */

void tag_basis_add(struct tag_basis *basis, struct bytes part)
{
    const struct tag_basis before = *basis;
    digest_hmac((struct bytes){before.digest, DIGEST_BYTES}, part, basis->digest);
}

static struct tag make_tag(const struct tag_basis *basis, const char *ending)
{
    uint64_t bits[2];
    memcpy(bits, basis->digest, sizeof bits);
    struct tag tag = {.varies = *ending != '\0'};
    snprintf(tag.text, sizeof tag.text, WEAK "\"%016" PRIx64 "%016" PRIx64 "%s\"", bits[0], bits[1],
             ending);
    return tag;
}

struct tag tag_fixed(const struct tag_basis *basis)
{
    return make_tag(basis, "");
}

struct tag tag_varying(const struct tag_basis *basis, bool accepts_webp, bool accepts_zip)
{
    static const char *const endings[2][2] = {{"-any", "-zip"}, {"-webp", "-both"}};
    return make_tag(basis, endings[accepts_webp][accepts_zip]);
}

bool tag_is_listed(const struct tag *tag, struct bytes list)
{
    const char *quoted = tag->text + strlen(WEAK);
    return memmem(list.data, list.size, quoted, strlen(quoted)) != NULL;
}
