#include "server/pages/playground.h"

#include "core/embed.h"

EMBED_FILE(index_html, "server/playground/index.html")
EMBED_FILE(icon_svg, "server/playground/icon.svg")
EMBED_FILE(sample_jpg, "server/playground/sample.jpg")
EMBED_FILE(page_css, "server/playground/page.css")
EMBED_FILE(controls_css, "server/playground/controls.css")
EMBED_FILE(viewer_css, "server/playground/viewer.css")
EMBED_FILE(address_js, "server/playground/address.js")
EMBED_FILE(alert_js, "server/playground/alert.js")
EMBED_FILE(api_js, "server/playground/api.js")
EMBED_FILE(code_panel_js, "server/playground/code_panel.js")
EMBED_FILE(dom_js, "server/playground/dom.js")
EMBED_FILE(files_js, "server/playground/files.js")
EMBED_FILE(main_js, "server/playground/main.js")
EMBED_FILE(pictures_js, "server/playground/pictures.js")
EMBED_FILE(store_js, "server/playground/store.js")
EMBED_FILE(top_bar_js, "server/playground/top_bar.js")
EMBED_FILE(cards_js, "server/playground/controls/cards.js")
EMBED_FILE(field_js, "server/playground/controls/field.js")
EMBED_FILE(fields_js, "server/playground/controls/fields.js")
EMBED_FILE(kernel_field_js, "server/playground/controls/kernel_field.js")
EMBED_FILE(regions_field_js, "server/playground/controls/regions_field.js")
EMBED_FILE(step_cards_js, "server/playground/controls/step_cards.js")
EMBED_FILE(catalogue_js, "server/playground/model/catalogue.js")
EMBED_FILE(edits_js, "server/playground/model/edits.js")
EMBED_FILE(faults_js, "server/playground/model/faults.js")
EMBED_FILE(geometry_js, "server/playground/model/geometry.js")
EMBED_FILE(link_js, "server/playground/model/link.js")
EMBED_FILE(measure_js, "server/playground/model/measure.js")
EMBED_FILE(numbers_js, "server/playground/model/numbers.js")
EMBED_FILE(reading_js, "server/playground/model/reading.js")
EMBED_FILE(regions_js, "server/playground/model/regions.js")
EMBED_FILE(request_js, "server/playground/model/request.js")
EMBED_FILE(rules_js, "server/playground/model/rules.js")
EMBED_FILE(snippets_js, "server/playground/model/snippets.js")
EMBED_FILE(state_js, "server/playground/model/state.js")
EMBED_FILE(suggestions_js, "server/playground/model/suggestions.js")
EMBED_FILE(upload_js, "server/playground/model/upload.js")
EMBED_FILE(camera_js, "server/playground/viewer/camera.js")
EMBED_FILE(gestures_js, "server/playground/viewer/gestures.js")
EMBED_FILE(outlines_js, "server/playground/viewer/outlines.js")
EMBED_FILE(readout_js, "server/playground/viewer/readout.js")
EMBED_FILE(region_editor_js, "server/playground/viewer/region_editor.js")
EMBED_FILE(stage_js, "server/playground/viewer/stage.js")

#define STYLE "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

const struct route playground_files[] = {
    {"/playground/icon.svg", "image/svg+xml", .file = icon_svg},
    {"/playground/sample.jpg", "image/jpeg", .file = sample_jpg},
    {"/playground/page.css", STYLE, .file = page_css},
    {"/playground/controls.css", STYLE, .file = controls_css},
    {"/playground/viewer.css", STYLE, .file = viewer_css},
    {"/playground/address.js", SCRIPT, .file = address_js},
    {"/playground/alert.js", SCRIPT, .file = alert_js},
    {"/playground/api.js", SCRIPT, .file = api_js},
    {"/playground/code_panel.js", SCRIPT, .file = code_panel_js},
    {"/playground/dom.js", SCRIPT, .file = dom_js},
    {"/playground/files.js", SCRIPT, .file = files_js},
    {"/playground/main.js", SCRIPT, .file = main_js},
    {"/playground/pictures.js", SCRIPT, .file = pictures_js},
    {"/playground/store.js", SCRIPT, .file = store_js},
    {"/playground/top_bar.js", SCRIPT, .file = top_bar_js},
    {"/playground/controls/cards.js", SCRIPT, .file = cards_js},
    {"/playground/controls/field.js", SCRIPT, .file = field_js},
    {"/playground/controls/fields.js", SCRIPT, .file = fields_js},
    {"/playground/controls/kernel_field.js", SCRIPT, .file = kernel_field_js},
    {"/playground/controls/regions_field.js", SCRIPT, .file = regions_field_js},
    {"/playground/controls/step_cards.js", SCRIPT, .file = step_cards_js},
    {"/playground/model/catalogue.js", SCRIPT, .file = catalogue_js},
    {"/playground/model/edits.js", SCRIPT, .file = edits_js},
    {"/playground/model/faults.js", SCRIPT, .file = faults_js},
    {"/playground/model/geometry.js", SCRIPT, .file = geometry_js},
    {"/playground/model/link.js", SCRIPT, .file = link_js},
    {"/playground/model/measure.js", SCRIPT, .file = measure_js},
    {"/playground/model/numbers.js", SCRIPT, .file = numbers_js},
    {"/playground/model/reading.js", SCRIPT, .file = reading_js},
    {"/playground/model/regions.js", SCRIPT, .file = regions_js},
    {"/playground/model/request.js", SCRIPT, .file = request_js},
    {"/playground/model/rules.js", SCRIPT, .file = rules_js},
    {"/playground/model/snippets.js", SCRIPT, .file = snippets_js},
    {"/playground/model/state.js", SCRIPT, .file = state_js},
    {"/playground/model/suggestions.js", SCRIPT, .file = suggestions_js},
    {"/playground/model/upload.js", SCRIPT, .file = upload_js},
    {"/playground/viewer/camera.js", SCRIPT, .file = camera_js},
    {"/playground/viewer/gestures.js", SCRIPT, .file = gestures_js},
    {"/playground/viewer/outlines.js", SCRIPT, .file = outlines_js},
    {"/playground/viewer/readout.js", SCRIPT, .file = readout_js},
    {"/playground/viewer/region_editor.js", SCRIPT, .file = region_editor_js},
    {"/playground/viewer/stage.js", SCRIPT, .file = stage_js},
    {0},
};

struct bytes playground_page(void)
{
    return index_html();
}
