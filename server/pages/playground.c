#include "server/pages/playground.h"

#include "core/embed.h"

#define STYLE "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

/* Each file's name in C, its path under server/playground/, and its type. */
#define FILES(X)                                               \
    X(icon_svg, "icon.svg", "image/svg+xml")                   \
    X(sample_jpg, "sample.jpg", "image/jpeg")                  \
    X(page_css, "page.css", STYLE)                             \
    X(controls_css, "controls.css", STYLE)                     \
    X(review_css, "review.css", STYLE)                         \
    X(viewer_css, "viewer.css", STYLE)                         \
    X(drawing_css, "drawing.css", STYLE)                       \
    X(sideways_css, "sideways.css", STYLE)                     \
    X(address_js, "address.js", SCRIPT)                        \
    X(alert_js, "alert.js", SCRIPT)                            \
    X(api_js, "api.js", SCRIPT)                                \
    X(archive_js, "archive.js", SCRIPT)                        \
    X(code_panel_js, "code_panel.js", SCRIPT)                  \
    X(dom_js, "dom.js", SCRIPT)                                \
    X(files_js, "files.js", SCRIPT)                            \
    X(find_faces_js, "find_faces.js", SCRIPT)                  \
    X(main_js, "main.js", SCRIPT)                              \
    X(pictures_js, "pictures.js", SCRIPT)                      \
    X(store_js, "store.js", SCRIPT)                            \
    X(top_bar_js, "top_bar.js", SCRIPT)                        \
    X(cards_js, "controls/cards.js", SCRIPT)                   \
    X(field_js, "controls/field.js", SCRIPT)                   \
    X(fields_js, "controls/fields.js", SCRIPT)                 \
    X(kernel_field_js, "controls/kernel_field.js", SCRIPT)     \
    X(regions_field_js, "controls/regions_field.js", SCRIPT)   \
    X(step_cards_js, "controls/step_cards.js", SCRIPT)         \
    X(catalogue_js, "model/catalogue.js", SCRIPT)              \
    X(centres_js, "model/centres.js", SCRIPT)                  \
    X(edits_js, "model/edits.js", SCRIPT)                      \
    X(faces_js, "model/faces.js", SCRIPT)                      \
    X(faults_js, "model/faults.js", SCRIPT)                    \
    X(following_js, "model/following.js", SCRIPT)              \
    X(frames_js, "model/frames.js", SCRIPT)                    \
    X(gaps_js, "model/gaps.js", SCRIPT)                        \
    X(geometry_js, "model/geometry.js", SCRIPT)                \
    X(link_js, "model/link.js", SCRIPT)                        \
    X(marks_js, "model/marks.js", SCRIPT)                      \
    X(measure_js, "model/measure.js", SCRIPT)                  \
    X(numbers_js, "model/numbers.js", SCRIPT)                  \
    X(reading_js, "model/reading.js", SCRIPT)                  \
    X(regions_js, "model/regions.js", SCRIPT)                  \
    X(request_js, "model/request.js", SCRIPT)                  \
    X(rules_js, "model/rules.js", SCRIPT)                      \
    X(shapes_js, "model/shapes.js", SCRIPT)                    \
    X(snippets_js, "model/snippets.js", SCRIPT)                \
    X(state_js, "model/state.js", SCRIPT)                      \
    X(suggestions_js, "model/suggestions.js", SCRIPT)          \
    X(upload_js, "model/upload.js", SCRIPT)                    \
    X(camera_js, "viewer/camera.js", SCRIPT)                   \
    X(canvas_js, "viewer/canvas.js", SCRIPT)                   \
    X(centre_rings_js, "viewer/centre_rings.js", SCRIPT)       \
    X(gestures_js, "viewer/gestures.js", SCRIPT)               \
    X(outlines_js, "viewer/outlines.js", SCRIPT)               \
    X(picking_js, "viewer/picking.js", SCRIPT)                 \
    X(readout_js, "viewer/readout.js", SCRIPT)                 \
    X(stepper_js, "viewer/stepper.js", SCRIPT)                 \
    X(view_js, "viewer/view.js", SCRIPT)                       \
    X(region_editor_js, "viewer/region_editor.js", SCRIPT)     \
    X(region_gestures_js, "viewer/region_gestures.js", SCRIPT) \
    X(region_keys_js, "viewer/region_keys.js", SCRIPT)         \
    X(region_tools_js, "viewer/region_tools.js", SCRIPT)       \
    X(stage_js, "viewer/stage.js", SCRIPT)

#define EMBED(name, path, type) EMBED_FILE(name, "server/playground/" path)
#define ROUTE(name, path, type) {"/playground/" path, type, .file = (name)},

EMBED_FILE(index_html, "server/playground/index.html")
FILES(EMBED)

const struct route playground_files[] = {FILES(ROUTE){0}};

struct bytes playground_page(void)
{
    return index_html();
}
