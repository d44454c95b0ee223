/* Steps of several passes, or with a mask, an overlay or regions: the time of all their kernels. */
#include "bench/kernels_steps.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <string.h>

#include "bench/kernels_cases.h"
#include "bench/kernels_timing.h"
#include "core/text.h"
#include "cpu/cpu.h"
#include "filter/lower/lower.h"
#include "gpu/runtime/device_plan.h"

enum outlines { NO_REGIONS, WORD_BOXES, WORD_QUADS, BLOB, ELLIPSES, SHIFTED };

#define VARY "'op':'blur','vary':true,"
#define VARY_DISK VARY "'type':'disk',"
#define DOWN ",'units':'fraction','regions':[{'from':[0,0],'to':[0,1]}]"
#define SLANTED ",'units':'fraction','regions':[{'from':[0,0],'to':[1,1]}]"
#define DEPTH_MAP ",'mask':'m','focus':0"

static const struct step_case {
    const char *name, *keys;
    enum outlines outlines;
    int shrink; /* The mask or overlay is this many times smaller than the image; 0 for none. */
} cases[] = {
    {"masked sigma 10", "'op':'blur','sigma':10,'mask':'m'", NO_REGIONS, 4},
    {"isolated masked sigma 3", "'op':'blur','sigma':3,'mask':'m','isolate':true", NO_REGIONS, 4},
    {"isolated masked sigma 10", "'op':'blur','sigma':10,'mask':'m','isolate':true", NO_REGIONS, 4},
    {"isolated masked sigma 50", "'op':'blur','sigma':50,'mask':'m','isolate':true", NO_REGIONS, 4},
    {"isolated sigma 10, full-size mask", "'op':'blur','sigma':10,'mask':'m','isolate':true",
     NO_REGIONS, 1},
    {"varying sigma 2, depth map", VARY "'sigma':2" DEPTH_MAP, NO_REGIONS, 4},
    {"varying sigma 40, top to bottom", VARY "'sigma':40" DOWN, NO_REGIONS, 0},
    {"varying sigma 40, slanted", VARY "'sigma':40" SLANTED, NO_REGIONS, 0},
    {"varying sigma 40, depth map", VARY "'sigma':40" DEPTH_MAP, NO_REGIONS, 4},
    {"varying sigma 40, depth map, isolated", VARY "'sigma':40,'isolate':true" DEPTH_MAP,
     NO_REGIONS, 4},
    {"varying sigma 400, depth map", VARY "'sigma':400" DEPTH_MAP, NO_REGIONS, 4},
    {"varying disk radius 10, depth map", VARY_DISK "'radius':10" DEPTH_MAP, NO_REGIONS, 4},
    {"varying disk radius 40, top to bottom", VARY_DISK "'radius':40" DOWN, NO_REGIONS, 0},
    {"varying disk radius 40, depth map", VARY_DISK "'radius':40" DEPTH_MAP, NO_REGIONS, 4},
    {"varying disk radius 40, depth map, isolated, linear",
     VARY_DISK "'radius':40,'isolate':true,'linear':true" DEPTH_MAP, NO_REGIONS, 4},
    {"hexagons of radius 40 with highlights, linear",
     "'op':'blur','type':'disk','radius':40,'blades':6,'highlights':4,'linear':true", NO_REGIONS,
     0},
    {"fill 4096 word boxes", "'op':'fill'", WORD_BOXES, 0},
    {"sigma 10 in 4096 word boxes", "'op':'blur','sigma':10", WORD_BOXES, 0},
    {"fill 4096 slanted words", "'op':'fill'", WORD_QUADS, 0},
    {"fill a feathered polygon of 1024 corners", "'op':'fill'", BLOB, 0},
    {"redact 4096 word boxes, pixelate", "'op':'redact','style':'pixelate'", WORD_BOXES, 0},
    {"redact 4096 word boxes, blur", "'op':'redact','style':'blur'", WORD_BOXES, 0},
    {"redact 4096 slanted words, blur", "'op':'redact','style':'blur'", WORD_QUADS, 0},
    {"redact 4096 feathered ellipses, blur", "'op':'redact','style':'blur'", ELLIPSES, 0},
    {"redact 4096 shifted copies of a face, blur", "'op':'redact','style':'blur'", SHIFTED, 0},
    {"redact the whole image, blur",
     "'op':'redact','style':'blur','units':'fraction','regions':[{'box':[0,0,1,1]}]", NO_REGIONS,
     0},
    {"overlay", "'op':'overlay','source':'m','opacity':0.5", NO_REGIONS, 4},
    {"contain over a blur",
     "'op':'resize','width':2160,'height':2160,'fit':'contain','background':'blur'", NO_REGIONS, 0},
    {"zoom 0.05", "'op':'blur','type':'zoom','amount':0.05", NO_REGIONS, 0},
    {"zoom 1", "'op':'blur','type':'zoom','amount':1", NO_REGIONS, 0},
    {"spin 0.1", "'op':'blur','type':'spin','angle':0.1", NO_REGIONS, 0},
    {"spin 10", "'op':'blur','type':'spin','angle':10", NO_REGIONS, 0},
    {"spin 360", "'op':'blur','type':'spin','angle':360", NO_REGIONS, 0},
    {"spin 90 about a corner", "'op':'blur','type':'spin','angle':90,'center':[0,0]", NO_REGIONS,
     0},
    {"rotate 3, cropped", "'op':'rotate','angle':3,'crop':true", NO_REGIONS, 0},
    {"rotate 30", "'op':'rotate','angle':30", NO_REGIONS, 0},
    {"rotate 80", "'op':'rotate','angle':80", NO_REGIONS, 0},
    {"rotate 30 onto white", "'op':'rotate','angle':30,'background':'ffffff'", NO_REGIONS, 0},
    {"adjust", "'op':'adjust','contrast':1.2,'saturation':1.5", NO_REGIONS, 0},
};

/* A page of 64 lines of 64 words, one box at that many offsets, or one wavy outline, in fractions
 * of the image. */
static void write_regions(FILE *json, enum outlines outlines)
{
    fputs(outlines == BLOB ? ",'units':'fraction','regions':[{'feather':20,'points':["
                           : ",'units':'fraction','regions':[",
          json);
    for (int i = 0; i < (outlines == BLOB ? 1024 : 4096); i++) {
        const int line = i / 64;
        const double x = (i % 64 + 0.1) / 64, y = (line + 0.2) / 64,
                     width = (0.4 + i % 5 * 0.1) / 64;
        const double height = 0.6 / 64, angle = i * M_PI / 512,
                     radius = 0.4 + 0.05 * sin(9 * angle);
        fputs(i ? "," : "", json);
        if (outlines == BLOB)
            fprintf(json, "%f,%f", 0.5 + radius * cos(angle), 0.5 + radius * sin(angle));
        else if (outlines == WORD_BOXES)
            fprintf(json, "{'box':[%f,%f,%f,%f]}", x, y, x + width, y + height);
        else if (outlines == ELLIPSES)
            fprintf(json, "{'box':[%f,%f,%f,%f],'shape':'ellipse','feather':8}", x, y, x + width,
                    y + height);
        else if (outlines == SHIFTED)
            fprintf(json, "{'x':%f,'y':%f,'width':0.1,'height':0.2}", x / 50, y / 50);
        else
            fprintf(json, "{'points':[%f,%f,%f,%f,%f,%f,%f,%f]}", x, y, x + width, y + height / 5,
                    x + width, y + height, x, y + height * 4 / 5);
    }
    fputs(outlines == BLOB ? "]}]" : "]", json);
}

static struct plan *plan_step(const struct step_case *step, struct shape image)
{
    char *json = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&json, &size);
    CHECK(!stream);
    fprintf(stream, "{'steps':[{%s", step->keys);
    if (step->outlines != NO_REGIONS)
        write_regions(stream, step->outlines);
    fputs("}]}", stream);
    CHECK(fclose(stream));
    const int shrink = MAX(step->shrink, 1);
    const struct shape picture = {image.width / shrink, image.height / shrink, 4, 8};
    struct plan *plan = plan_of_quoted_json(json, image, step->shrink ? &picture : NULL);
    free(json);
    return plan;
}

/* Like a portrait's matte: white around a black ellipse with a soft edge. In a depth map, that
 * edge is as wide as the picture. */
static void draw_matte(const struct image *image, bool as_depth_map)
{
    const struct shape shape = image->shape;
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            const double distance =
                hypot((x * 2.0 / shape.width - 1) * 2.5, y * 1.3 / shape.height - 1);
            memset(image_row(image, y) + (ptrdiff_t)x * shape.channels,
                   (int)CLAMP((distance - 0.8) * (as_depth_map ? 150 : 5000), 0, 255),
                   (size_t)shape.channels);
        }
    }
}

/* Copies to use in turn, so that no run finds the last one's pixels in a cache. */
enum { COPIES = 4 };
struct copies {
    struct device_plan plans[COPIES];
    int runs;
};

static void upload(struct device_plan *on_device, const struct plan *plan,
                   const struct cpu_buffers *inputs)
{
    *on_device = (struct device_plan){.plan = plan};
    for (int i = 0; i < plan->buffer_count; i++)
        CHECK(cudaMalloc((void **)&on_device->buffers[i], plan->buffer_bytes[i]));
    for (int i = 0; i < plan->input_count; i++)
        CHECK(cudaMemcpy(on_device->buffers[i], inputs->blocks[i],
                         shape_bytes(plan->inputs[i].shape), cudaMemcpyHostToDevice));
    CHECK(cudaMalloc((void **)&on_device->scratch, device_plan_scratch_bytes(plan)));
    on_device->tables = device_tables(plan);
}

static bool run_passes(void *context, const struct image *source, const struct image *target)
{
    (void)source, (void)target;
    struct copies *copies = context;
    const struct device_plan *on_device = &copies->plans[copies->runs++ % COPIES];
    const struct plan *plan = on_device->plan;
    for (const struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        for (int w = 0; w < pass->window_count; w++)
            CHECK(device_plan_launch(on_device, pass, pass->windows[w], NULL, true));
    return true;
}

static double time_step(const struct step_case *step, const struct image *rgb)
{
    struct error error;
    struct plan *plan = plan_step(step, rgb->shape);
    struct cpu_buffers buffers = {0};
    for (int i = 0; i < plan->input_count; i++) {
        struct image input;
        CHECK(!cpu_input(&buffers, plan, i, &input, &error));
        if (i == 0)
            memcpy(input.pixels, rgb->pixels, shape_bytes(rgb->shape));
        else
            draw_matte(&input, strstr(step->keys, DEPTH_MAP));
    }
    struct copies copies = {0};
    for (int i = 0; i < COPIES; i++)
        upload(&copies.plans[i], plan, &buffers);

    struct image result;
    run_passes(&copies, NULL, NULL);
    CHECK(!cpu_run(plan, &buffers, simd_best(), NULL, &error));
    const struct image expected = cpu_result(&buffers, plan, 0);
    CHECK(!image_alloc(&result, expected.shape, &error));
    CHECK(cudaMemcpy(result.pixels, copies.plans[0].buffers[plan->results[0].buffer],
                     shape_bytes(result.shape), cudaMemcpyDeviceToHost));
    CHECK(greatest_difference(&result, &expected, shape_rect(result.shape)));
    const double ms = median_ms(run_passes, &copies, &(struct rotation){0});

    for (struct device_plan *copy = copies.plans; copy < copies.plans + COPIES; copy++) {
        for (int i = 0; i < plan->buffer_count; i++)
            CHECK(cudaFree(copy->buffers[i]));
        CHECK(cudaFree(copy->scratch) || cudaFree(copy->tables));
    }
    image_free(&result);
    cpu_buffers_free(&buffers);
    plan_destroy(plan);
    return ms;
}

void report_steps(const struct image *rgb, const char *words)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (is_chosen(cases[i].name, words))
            printf("{\"case\":\"%s\",\"ms\":%.4f}\n", cases[i].name, time_step(&cases[i], rgb));
}
