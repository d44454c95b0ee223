#include "filter/lower/find.h"

#include <math.h>

#include "filter/planner/buffers.h"
#include "filter/planner/matte.h"
#include "find/findings.h"

/* The network's box runs from the brows to the chin. These are added, in its own sides. */
#define MARGIN_ABOVE 0.55F
#define MARGIN_BESIDE 0.25F
#define MARGIN_BELOW 0.2F

static struct head head_of(const struct face *face, struct shape picture)
{
    const float width = face->right - face->left, height = face->bottom - face->top;
    const int left = (int)floorf(MAX(face->left - MARGIN_BESIDE * width, 0));
    const int top = (int)floorf(MAX(face->top - MARGIN_ABOVE * height, 0));
    const int right = (int)ceilf(MIN(face->right + MARGIN_BESIDE * width, (float)picture.width));
    const int bottom = (int)ceilf(MIN(face->bottom + MARGIN_BELOW * height, (float)picture.height));
    return (struct head){{left, top, right - left, bottom - top}, face->score};
}

/* With no findings yet, one face stands in, so that the plan has the step's passes and buffers. */
static bool place_heads(struct lowering *lowering, const struct findings *findings,
                        struct found *found)
{
    const struct shape shape = lowering->planner.shape;
    const float width = (float)shape.width, height = (float)shape.height;
    const struct face stand_in = {0.4F * width, 0.4F * height, 0.6F * width, 0.6F * height, 1};
    const struct face *faces = findings ? findings->faces : &stand_in;
    const size_t count = findings ? findings->face_count : 1;
    struct head *heads =
        planner_host_block(&lowering->planner, MAX(count, 1) * sizeof *heads, lowering->error);
    for (size_t i = 0; heads && i < count; i++)
        heads[i] = head_of(&faces[i], shape);
    *found = (struct found){heads, .head_count = (int)count};
    return heads != NULL;
}

static bool lower_guide(struct planner *planner, struct error *error)
{
    const struct resizing resizing = {.scaled = {MATTE_SIDE, MATTE_SIDE},
                                      .kept = {MATTE_SIDE, MATTE_SIDE}};
    return resize_lower(planner, &resizing, error);
}

static bool shows_anyone(const struct image *matte)
{
    for (int y = 0; y < matte->shape.height; y++) {
        const uint8_t *row = image_row(matte, y);
        for (int x = 0; x < matte->shape.width; x++)
            if (row[x] > 128)
                return true;
    }
    return false;
}

static bool add_search(struct lowering *lowering, struct sought sought,
                       const struct colour_state *colour)
{
    struct planner *planner = &lowering->planner;
    const int index = lowering->notes->search_count++;
    const struct findings *findings =
        index < lowering->sources->findings_count ? &lowering->sources->findings[index] : NULL;
    struct lowered_search *search = &lowering->searches[index];
    search->input = planner_current(planner);
    if (sought.target == FIND_PERSON && !lower_guide(planner, lowering->error))
        return false;
    const struct picture guide = planner_current(planner);
    if (!colour_for_networks(lowering, colour))
        return false;
    search->searched = planner->picture;
    lowering->notes->searches[index] = (struct search_note){
        sought, planner->shape, planner->plan->pass_count, .is_repeat = lowering->repeats_steps};

    planner_return_to(planner, search->input);
    if (sought.target == FIND_FACES)
        return place_heads(lowering, findings, &search->found);
    if (findings && !shows_anyone(&findings->matte))
        warnings_add(planner->warnings, "find=person found no one");
    if (!matte_lower(planner, guide, findings ? &findings->matte : &(struct image){0},
                     lowering->error))
        return false;
    search->found = (struct found){.matte = planner_current(planner)};
    planner_return_to(planner, search->input);
    return true;
}

/* Several results may seek the same in the shared steps' picture. A step that finds nothing may
 * pass that picture on as it is, but nothing is shared across such a step: a matte's buffer would
 * then have to last longer than was planned when it was made. */
static bool serves(const struct lowering *lowering, int index, struct sought sought,
                   const struct step *last_seeker)
{
    const struct sought other = lowering->notes->searches[index].sought;
    return lowering->searches[index].input.number == lowering->planner.picture &&
           lowering->searches[index].last_seeker == last_seeker && other.target == sought.target &&
           other.confidence == sought.confidence && other.min_face == sought.min_face;
}

/* Orientations 1 and 2 have the top of the picture at the top. */
static bool is_left_turned(const struct lowering *lowering)
{
    const struct source_info *image = lowering->sources->image;
    return image->orientation > 2 && output_orientation(lowering->spec->output, image) == 1;
}

bool find_lower(struct lowering *lowering, const struct step *step,
                const struct colour_state *colour, const struct step **last_seeker)
{
    struct planner *planner = &lowering->planner;
    struct plan_notes *notes = lowering->notes;
    struct sought sought;
    planner->found = NULL;
    if (!step_seeks(step, &sought))
        return true;
    if (step->regions[REGIONS_FIND].given && is_left_turned(lowering))
        warnings_add(planner->warnings, "orient=false left the picture turned, and find misses "
                                        "more in one that is not upright");
    notes->last_frame = lowering->sources->frame;
    planner->fixes_layout = true;
    int index = 0;
    while (index < notes->search_count && !serves(lowering, index, sought, *last_seeker))
        index++;
    if (index == PLAN_MAX_SEARCHES)
        return fail(lowering->error, ERROR_BAD_SPEC,
                    "the steps would search for faces or people over %d times", PLAN_MAX_SEARCHES);
    planner->found = &lowering->searches[index].found;
    lowering->searches[index].last_seeker = *last_seeker;
    *last_seeker = step;
    return index < notes->search_count || add_search(lowering, sought, colour);
}

void find_note_buffers(const struct lowering *lowering)
{
    const struct plan *plan = lowering->planner.plan;
    for (int i = 0; i < lowering->notes->search_count; i++) {
        const int picture = lowering->searches[i].searched;
        lowering->notes->searches[i].buffer =
            picture < plan->input_count ? picture : plan->passes[picture - picture_of_pass(0)].to;
    }
}
