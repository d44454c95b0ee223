#include "bench/kernels_cases.h"

#include <cuda_runtime_api.h>
#include <string.h>

#include "core/text.h"
#include "filter/lower/lower.h"

bool is_chosen(const char *name, const char *words)
{
    char line[64];
    snprintf(line, sizeof line, "%s$", name);
    for (struct bytes rest = text_of(words); rest.size > 0;) {
        const struct bytes word = text_cut(&rest, ',');
        if (memmem(line, strlen(line), word.data, word.size))
            return true;
    }
    return false;
}

struct plan *plan_of_quoted_json(char *json, struct shape image, const struct shape *picture)
{
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct error error;
    struct spec_keys *keys = spec_keys_create(NULL);
    CHECK(!keys || !spec_keys_add_json(keys, text_of(json), &error));
    CHECK(picture &&
          !spec_keys_add_file(keys, (struct named_file){text_of("m"), text_of("m")}, &error));
    struct spec_pictures pictures = {0};
    struct spec *spec = spec_parse(SPEC_PROCESS, keys, NULL, &pictures, NULL, NULL, &error);
    const struct source_info infos[] = {{.shape = image, .orientation = 1},
                                        {.shape = picture ? *picture : image, .orientation = 1}};
    const struct plan_sources sources = {&infos[0], .pictures = &pictures,
                                         .picture_infos = {&infos[1]}, .max_pixels = SIZE_MAX};
    struct plan_notes notes;
    struct plan *plan = spec ? spec_plan(spec, &sources, &notes, &error) : NULL;
    if (!plan)
        errx(1, "%s", error.detail);
    spec_destroy(spec);
    spec_keys_destroy(keys);
    return plan;
}

uint8_t *device_tables(const struct plan *plan)
{
    uint8_t *tables = NULL;
    CHECK(cudaMalloc((void **)&tables, plan->table_bytes));
    for (int i = 0; i < plan->table_count; i++)
        CHECK(cudaMemcpy(tables + plan->tables[i].offset, plan->tables[i].data,
                         plan->tables[i].bytes, cudaMemcpyHostToDevice));
    return tables;
}
