#include "server/callers/token.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base64.h"
#include "core/json.h"
#include "core/text.h"
#include "server/callers/signature.h"

#define NO_LIMIT 1e18 /* More than any setting, and still a size_t. */

/* A signer whose clock is ahead of ours would otherwise make tokens that fail at first. */
#define NBF_ALLOWANCE_SECONDS 30

struct parts {
    struct bytes header, claims, signature;
    struct bytes signed_text; /* The first two, with their dot. */
};

bool token_is_meant(struct bytes text)
{
    size_t dots = 0;
    for (size_t i = 0; i < text.size; i++)
        dots += text.data[i] == '.';
    return dots == 2;
}

static bool split(struct bytes text, struct parts *parts, struct error *error)
{
    bool sound = token_is_meant(text);
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t character = text.data[i];
        sound &= isalnum(character) || character == '-' || character == '_' || character == '.';
    }
    parts->header = text_cut(&text, '.');
    parts->claims = text_cut(&text, '.');
    parts->signature = text;
    parts->signed_text =
        (struct bytes){parts->header.data, parts->header.size + 1 + parts->claims.size};
    return sound || fail(error, ERROR_UNAUTHORIZED,
                         "the token is malformed: it must be three parts in base64url, with dots "
                         "between them and no padding or quotes");
}

static cJSON *parse_part(struct bytes part, struct host_arena *arena, struct error *error)
{
    struct buffer json = {(uint8_t *)host_arena_copy_text(arena, part, error), part.size};
    return json.data && base64_decode(&json, error)
               ? json_parse_in(arena, (struct bytes){json.data, json.size}, error)
               : NULL;
}

static const cJSON *read_object(struct bytes part, const char *what, struct host_arena *arena,
                                struct error *error)
{
    const cJSON *object = parse_part(part, arena, error);
    if (cJSON_IsObject(object))
        return object;
    if (object || error->code != ERROR_OVERLOADED)
        fail(error, ERROR_UNAUTHORIZED, "the token is malformed: its %s must be a JSON object",
             what);
    return NULL;
}

/* Of several with one name, RFC 7519 has a reader take the last. cJSON would take the first. */
static const cJSON *last_member(const cJSON *object, const char *name)
{
    const cJSON *member, *last = NULL;
    cJSON_ArrayForEach (member, object)
        if (strcmp(member->string, name) == 0)
            last = member;
    return last;
}

static bool is_text(const cJSON *value, const char *text)
{
    const char *found = cJSON_GetStringValue(value);
    return found && strcmp(found, text) == 0;
}

static bool check_header(struct bytes part, struct host_arena *arena, struct error *error)
{
    const cJSON *header = read_object(part, "header", arena, error);
    if (!header)
        return false;
    if (!is_text(last_member(header, "alg"), "HS256"))
        return fail(error, ERROR_UNAUTHORIZED,
                    "the token's alg must be HS256; this server takes no other algorithm");
    return !last_member(header, "crit") ||
           fail(error, ERROR_UNAUTHORIZED, "the token has crit, but this server has no extensions");
}

static bool find_signer(const struct parts *parts, const struct word_list *secrets,
                        struct caller *caller, struct error *error)
{
    const struct word *secret =
        signature_find_secret(secrets, parts->signed_text, parts->signature);
    if (!secret)
        return fail(error, ERROR_UNAUTHORIZED,
                    "the token's signature matches none of this server's secrets");
    memcpy(caller->name, secret->name, sizeof caller->name);
    return true;
}

static bool check_time(const cJSON *time, const char *name, struct error *error)
{
    return (cJSON_IsNumber(time) && fabs(time->valuedouble) < LATEST_EXPIRY) ||
           fail(error, ERROR_UNAUTHORIZED,
                "the token's %s must be a number of seconds since 1970, not text or milliseconds",
                name);
}

static bool check_times(const cJSON *claims, double now, struct error *error)
{
    const cJSON *expiry = last_member(claims, "exp"), *start = last_member(claims, "nbf");
    if (!expiry)
        return fail(error, ERROR_UNAUTHORIZED, "the token has no exp, which is required");
    if (!check_time(expiry, "exp", error) || (start && !check_time(start, "nbf", error)))
        return false;
    if (now >= expiry->valuedouble)
        return fail(error, ERROR_UNAUTHORIZED, "the token expired %.0f s ago; get a new one",
                    ceil(now - expiry->valuedouble));
    return !start || now + NBF_ALLOWANCE_SECONDS >= start->valuedouble ||
           fail(error, ERROR_UNAUTHORIZED, "the token is not valid yet: its nbf is %.0f s from now",
                ceil(start->valuedouble - now));
}

static bool check_audience(const cJSON *claim, const char *audience, struct error *error)
{
    if (!claim)
        return true;
    bool is_ours = is_text(claim, audience);
    for (const cJSON *item = cJSON_IsArray(claim) ? claim->child : NULL; item; item = item->next)
        is_ours |= is_text(item, audience);
    return is_ours || fail(error, ERROR_UNAUTHORIZED,
                           "the token is meant for another service: its aud does not name this "
                           "server's token_audience");
}

/* The claim of ours that `name` misspells, or NULL. Letter case and punctuation never count. The
 * shorter a name, the fewer typing mistakes do: other programs' `ext` is no attempt at `exp`, nor
 * their `scp` at `spec`. */
static const char *misspelt_claim(const char *name)
{
    static const struct {
        const char *name, *letters;
        size_t most_mistakes;
    } ours[] = {
        {"exp", "exp", 0},
        {"nbf", "nbf", 0},
        {"sub", "sub", 0},
        {"aud", "aud", 0},
        {"spec", "spec", 1},
        {"max_body", "maxbody", SIZE_MAX},
        {"max_pixels", "maxpixels", SIZE_MAX},
    };
    uint8_t letters[32];
    size_t size = 0;
    for (const uint8_t *at = (const uint8_t *)name; *at && size < sizeof letters; at++)
        if (!ispunct(*at) && !isspace(*at))
            letters[size++] = *at;
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        struct suggestion suggestion = {.typed = {letters, size}};
        suggestion_offer(&suggestion, ours[i].letters);
        if (suggestion.nearest && suggestion.distance <= ours[i].most_mistakes)
            return strcmp(name, ours[i].name) == 0 ? NULL : ours[i].name;
    }
    return NULL;
}

static bool check_names(const cJSON *claims, struct error *error)
{
    const cJSON *claim;
    cJSON_ArrayForEach (claim, claims) {
        const char *meant = misspelt_claim(claim->string);
        if (meant)
            return fail(error, ERROR_UNAUTHORIZED,
                        "the token's claim \"%.*s\" would have no effect; spell it \"%s\"",
                        TEXT_EXCERPT(text_of(claim->string)), meant);
    }
    return true;
}

/* The standard wants text, but many programs put in a user's number. */
static bool read_subject(const cJSON *claim, struct caller *caller, struct error *error)
{
    char number[32];
    const char *subject = cJSON_GetStringValue(claim);
    if (cJSON_IsNumber(claim)) {
        snprintf(number, sizeof number, "%.17g", claim->valuedouble);
        subject = number;
    }
    if (!subject)
        return !claim || fail(error, ERROR_UNAUTHORIZED, "the token's sub must be a string");
    snprintf(caller->subject, sizeof caller->subject, "%s", subject);
    caller->id = caller_id_of(CALLER_SUBJECT, text_of(subject));
    return true;
}

static bool read_limit(const cJSON *claims, const char *name, size_t *limit, struct error *error)
{
    const cJSON *claim = last_member(claims, name);
    if (!claim)
        return true;
    if (!cJSON_IsNumber(claim) || claim->valuedouble < 1)
        return fail(error, ERROR_UNAUTHORIZED, "the token's %s must be a number, 1 or more", name);
    *limit = (size_t)MIN(claim->valuedouble, NO_LIMIT);
    return true;
}

/* A claim that is misspelt or of the wrong type, even null, is refused: ignoring it would lift a
 * limit that the signer meant to set. */
static bool read_claims(struct bytes part, const char *audience, double now,
                        struct host_arena *arena, struct caller *caller, struct error *error)
{
    const cJSON *claims = read_object(part, "claims", arena, error);
    if (!claims || !check_names(claims, error) || !check_times(claims, now, error) ||
        !check_audience(last_member(claims, "aud"), audience, error) ||
        !read_subject(last_member(claims, "sub"), caller, error) ||
        !read_limit(claims, "max_body", &caller->max_body, error) ||
        !read_limit(claims, "max_pixels", &caller->max_pixels, error))
        return false;
    const cJSON *spec = last_member(claims, "spec");
    if (spec)
        caller->claims_with_spec = part;
    return !spec || cJSON_IsObject(spec) ||
           fail(error, ERROR_UNAUTHORIZED, "the token's spec must be a JSON object");
}

bool token_read(struct bytes text, const struct word_list *secrets, const char *audience,
                double now, struct caller *caller, struct error *error)
{
    /* Outside the budget, so that a token still gets in when slow uploads fill that and have to be
     * evicted. A header's size bounds it, and it is freed at once. */
    struct host_arena arena = {0};
    struct parts parts;
    struct caller found = {0};
    const bool ok = split(text, &parts, error) && check_header(parts.header, &arena, error) &&
                    find_signer(&parts, secrets, &found, error) &&
                    read_claims(parts.claims, audience, now, &arena, &found, error);
    host_arena_free(&arena);
    if (!ok)
        return false;
    if (found.id.kind == CALLER_UNKNOWN)
        found.id = caller_id_of(CALLER_TOKEN, parts.signature);
    *caller = found;
    return true;
}

const cJSON *token_spec(const struct caller *caller, struct host_arena *arena, struct error *error)
{
    return last_member(parse_part(caller->claims_with_spec, arena, error), "spec");
}
