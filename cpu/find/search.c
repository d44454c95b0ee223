/* Only one patch is in hand at a time, so a search of any picture needs at most 128 MiB. */
#include "cpu/find/search.h"

#include "core/memory.h"

size_t cpu_search_bytes(const struct search *search)
{
    size_t most = 0;
    for (int i = 0; i < search->patch_count; i++) {
        const struct patch patch = search_patch(search, i);
        most = MAX(most, patch_pixels(&patch));
    }
    return workspace_bytes(search->network, most);
}

static void add_candidates(struct findings *findings, const struct search *search,
                           const struct patch *patch, struct tensor_view cells)
{
    for (int y = 0; y < cells.height; y++)
        for (int x = 0; x < cells.width; x++) {
            struct face face;
            if (!cell_candidate(&face, cells, x, y, patch, search->shape, search->confidence))
                continue;
            if (findings->face_count < MAX_CANDIDATES)
                findings->faces[findings->face_count] = face;
            findings->face_count++;
        }
}

static bool search_patch_in(void *memory, const struct search *search, const struct patch *patch,
                            const struct image *picture, struct findings *findings,
                            enum simd_level simd, struct work *work)
{
    const struct network *network = search->network;
    const struct workspace workspace = workspace_at(memory, network, patch_pixels(patch));
    const struct input_place place = {patch->width, patch->height, 0};
    const struct tensor_view input = view_of(network->input, workspace, place);
    const struct tensor_view output = view_of(network->output, workspace, place);
    if (!cpu_make_patch(input, search, patch, picture, simd, work) ||
        !cpu_run_network(network, workspace, place, simd, work))
        return false;
    if (network->target == FIND_FACES)
        add_candidates(findings, search, patch, output);
    else
        findings_set_matte(findings, output.values);
    return true;
}

bool cpu_search(const struct search *search, const struct image *picture, struct findings *findings,
                enum simd_level simd, struct work *work, struct error *error)
{
    void *memory = memory_alloc(cpu_search_bytes(search));
    if (!memory)
        return fail_out_of_memory(error);
    bool done = true;
    for (int i = 0; done && i < search->patch_count && findings->face_count <= MAX_CANDIDATES;
         i++) {
        const struct patch patch = search_patch(search, i);
        done = search_patch_in(memory, search, &patch, picture, findings, simd, work);
    }
    memory_free(memory);
    return done || fail_stopped(error);
}
