/* A file's pages. One call lists them all, with where each is. So turning to a page needs no call,
 * and decoding one does not walk through those before it. */
#include "codec/helper/remote.h"
#include "codec/parse.h"
#include "core/text.h"

struct remote_page {
    uint64_t place;
    struct helper_description description;
    struct buffer profile;
    bool shares_profile; /* With the page before, which frees it. */
};

static struct bytes profile_of(const struct remote_page *page)
{
    return (struct bytes){page->profile.data, page->profile.size};
}

static bool make_room(struct remote_reader *state, struct account *account, struct error *error)
{
    if (state->page_count < state->page_capacity)
        return true;
    const size_t more = MAX(state->page_capacity, 16);
    const size_t bytes = (state->page_capacity + more) * sizeof *state->pages;
    if (!account_charge(account, more * sizeof *state->pages, error))
        return false;
    struct remote_page *pages =
        state->pages ? memory_grow(state->pages, bytes) : memory_alloc(bytes);
    if (!pages)
        return fail_out_of_memory(error);
    state->pages = pages;
    state->page_capacity += more;
    return true;
}

static bool receive_profile(struct remote_page *page, const struct remote_page *before,
                            struct call *call, struct work *work, struct error *error)
{
    const size_t size = page->description.profile_bytes;
    if (!account_charge(work_account(work), size, error))
        return false;
    page->profile = (struct buffer){memory_alloc(size), size};
    if (!page->profile.data)
        return fail_out_of_memory(error);
    if (!call_receive(call, page->profile.data, size, work, error))
        return false;
    page->shares_profile = before && bytes_equal(profile_of(page), profile_of(before));
    if (page->shares_profile) {
        memory_free(page->profile.data);
        account_refund(work_account(work), size);
        page->profile = before->profile;
    }
    return true;
}

static bool receive_page(struct reader *reader, struct call *call, uint64_t place,
                         struct error *error)
{
    struct remote_reader *state = reader->state;
    struct source_info *info = &reader->info;
    struct work *work = reader->opening_work;
    if (state->page_count == MIN(call->request.frames, CODEC_MAX_PAGES))
        return fail_damaged(error, reader->codec->title, "its decoder lists too many pages");
    if (!make_room(state, work_account(work), error))
        return false;
    struct remote_page *page = &state->pages[state->page_count++];
    *page = (struct remote_page){.place = place};
    if (!call_receive(call, &page->description, sizeof page->description, work, error) ||
        !remote_accept_description(reader, &page->description, error))
        return false;
    info->pages.pixels += shape_pixels(info->shape);
    if (shape_pixels(info->shape) > shape_pixels(info->pages.largest))
        info->pages.largest = info->shape;
    return receive_profile(page, page > state->pages ? page - 1 : NULL, call, work, error);
}

static bool receive_pages(struct reader *reader, struct call *call, struct error *error)
{
    struct work *work = reader->opening_work;
    uint64_t place, count;
    do {
        if (!call_receive(call, &place, sizeof place, work, error))
            return false;
        if (place && !receive_page(reader, call, place, error))
            return false;
    } while (place);
    if (!call_receive(call, &count, sizeof count, work, error))
        return false;
    reader->info.file_frames = MIN(count, CODEC_MAX_PAGES);
    return true;
}

bool remote_open_pages(struct reader *reader, size_t first, size_t most, struct error *error)
{
    const struct helper_request request = {
        .task = HELPER_LIST_PAGES, .first_page = first, .frames = most};
    if (!remote_read_headers(reader, request, receive_pages, error))
        return false;
    const size_t count = ((const struct remote_reader *)reader->state)->page_count;
    if (count == 0)
        return true;
    reader->info.first_frame = first;
    reader->info.frames = count;
    return remote_turn_to_page(reader, first, error);
}

bool remote_turn_to_page(struct reader *reader, size_t number, struct error *error)
{
    struct remote_reader *state = reader->state;
    const struct remote_page *page = &state->pages[number - reader->info.first_frame];
    struct colour_info *colour = &reader->info.colour;
    memory_free(colour->icc.data);
    *colour = (struct colour_info){0};
    state->place = page->place;
    return remote_accept_description(reader, &page->description, error) &&
           colour_keep_profile(colour, profile_of(page), error);
}

void remote_close_pages(struct remote_reader *state)
{
    for (size_t i = 0; i < state->page_count; i++)
        if (!state->pages[i].shares_profile)
            memory_free(state->pages[i].profile.data);
    memory_free(state->pages);
}
