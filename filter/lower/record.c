#include "filter/lower/record.h"

#include "codec/record/record.h"

void record_step(struct step_history *history, const struct planner *planner,
                 const struct coverage_draft *coverage)
{
    history->steps[history->count++] = (struct covered){
        .regions = coverage->facts,
        .region_count = coverage->coverage.region_count,
        .has_mask = coverage->coverage.mask_rows != NULL,
        .inverted = coverage->coverage.invert,
        .whole = shape_rect(planner->shape),
    };
}

static void add_entries(struct record *record, const struct covered *covered, int step)
{
    for (int i = 0; i < covered->region_count; i++) {
        const struct region_facts *region = &covered->regions[i];
        record->entries[record->count++] =
            (struct record_entry){step, region->box, .inverted = covered->inverted,
                                  .found = region->found, .confidence = region->confidence};
    }
    if (covered->has_mask)
        record->entries[record->count++] = (struct record_entry){
            step, covered->whole, .is_mask = true, .inverted = covered->inverted};
}

bool record_end(struct lowering *lowering, const struct step_history *history,
                struct result_note *note)
{
    struct planner *planner = &lowering->planner;
    size_t count = 0;
    for (int i = 0; i < history->count; i++)
        count += (size_t)history->steps[i].region_count + history->steps[i].has_mask;
    struct record *record = planner_host_block(
        planner, sizeof *record + count * sizeof *record->entries, lowering->error);
    if (!record)
        return false;
    *record = (struct record){note->width, note->height, .frame = lowering->sources->frame};
    for (int i = 0; i < history->count; i++)
        add_entries(record, &history->steps[i], i);
    note->options.record = record;
    return planner_crop(planner, (struct rect){0, 0, 1, 1}, lowering->error) &&
           planner_set_depth(planner, 8, lowering->error);
}
