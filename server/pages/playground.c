#include "server/pages/playground.h"

#include "core/embed.h"

EMBED_FILE(index_html, "server/playground/index.html")
EMBED_FILE(icon_svg, "server/playground/icon.svg")
EMBED_FILE(sample_jpg, "server/playground/sample.jpg")
EMBED_FILE(page_css, "server/playground/page.css")
EMBED_FILE(controls_css, "server/playground/controls.css")
EMBED_FILE(viewer_css, "server/playground/viewer.css")
EMBED_FILE(api_js, "server/playground/api.js")
EMBED_FILE(catalogue_js, "server/playground/catalogue.js")
EMBED_FILE(comparison_js, "server/playground/comparison.js")
EMBED_FILE(dom_js, "server/playground/dom.js")
EMBED_FILE(field_js, "server/playground/field.js")
EMBED_FILE(fields_js, "server/playground/fields.js")
EMBED_FILE(geometry_js, "server/playground/geometry.js")
EMBED_FILE(image_source_js, "server/playground/image_source.js")
EMBED_FILE(kernel_field_js, "server/playground/kernel_field.js")
EMBED_FILE(live_js, "server/playground/live.js")
EMBED_FILE(main_js, "server/playground/main.js")
EMBED_FILE(numbers_js, "server/playground/numbers.js")
EMBED_FILE(pictures_js, "server/playground/pictures.js")
EMBED_FILE(readout_js, "server/playground/readout.js")
EMBED_FILE(region_editor_js, "server/playground/region_editor.js")
EMBED_FILE(regions_js, "server/playground/regions.js")
EMBED_FILE(regions_field_js, "server/playground/regions_field.js")
EMBED_FILE(request_js, "server/playground/request.js")
EMBED_FILE(snippet_panel_js, "server/playground/snippet_panel.js")
EMBED_FILE(snippets_js, "server/playground/snippets.js")
EMBED_FILE(state_js, "server/playground/state.js")
EMBED_FILE(step_list_js, "server/playground/step_list.js")

#define STYLE "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

const struct route playground_files[] = {
    {"/playground/icon.svg", "image/svg+xml", .file = icon_svg},
    {"/playground/sample.jpg", "image/jpeg", .file = sample_jpg},
    {"/playground/page.css", STYLE, .file = page_css},
    {"/playground/controls.css", STYLE, .file = controls_css},
    {"/playground/viewer.css", STYLE, .file = viewer_css},
    {"/playground/api.js", SCRIPT, .file = api_js},
    {"/playground/catalogue.js", SCRIPT, .file = catalogue_js},
    {"/playground/comparison.js", SCRIPT, .file = comparison_js},
    {"/playground/dom.js", SCRIPT, .file = dom_js},
    {"/playground/field.js", SCRIPT, .file = field_js},
    {"/playground/fields.js", SCRIPT, .file = fields_js},
    {"/playground/geometry.js", SCRIPT, .file = geometry_js},
    {"/playground/image_source.js", SCRIPT, .file = image_source_js},
    {"/playground/kernel_field.js", SCRIPT, .file = kernel_field_js},
    {"/playground/live.js", SCRIPT, .file = live_js},
    {"/playground/main.js", SCRIPT, .file = main_js},
    {"/playground/numbers.js", SCRIPT, .file = numbers_js},
    {"/playground/pictures.js", SCRIPT, .file = pictures_js},
    {"/playground/readout.js", SCRIPT, .file = readout_js},
    {"/playground/region_editor.js", SCRIPT, .file = region_editor_js},
    {"/playground/regions.js", SCRIPT, .file = regions_js},
    {"/playground/regions_field.js", SCRIPT, .file = regions_field_js},
    {"/playground/request.js", SCRIPT, .file = request_js},
    {"/playground/snippet_panel.js", SCRIPT, .file = snippet_panel_js},
    {"/playground/snippets.js", SCRIPT, .file = snippets_js},
    {"/playground/state.js", SCRIPT, .file = state_js},
    {"/playground/step_list.js", SCRIPT, .file = step_list_js},
    {0},
};

struct bytes playground_page(void)
{
    return index_html();
}
