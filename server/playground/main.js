// Starts the playground. The controls edit one state, and after every edit and every reply, draw()
// makes the page agree with it.

import { call, Problem } from "./api.js";
import { readCatalogue } from "./catalogue.js";
import { showPictures, startDivider } from "./comparison.js";
import { byId } from "./dom.js";
import { clearError, showError } from "./field.js";
import { fieldGroup, simpleField } from "./fields.js";
import { showSourceName, watchSource } from "./image_source.js";
import { keepLive } from "./live.js";
import { Pictures } from "./pictures.js";
import { showReadout } from "./readout.js";
import { RegionEditor } from "./region_editor.js";
import { attachRegions, followTargets, regionsAreLost } from "./regions.js";
import { makeRequest } from "./request.js";
import { startSnippetPanel } from "./snippet_panel.js";
import { activeSteps, chooseFile, faultIn, stepOf } from "./state.js";
import { StepList } from "./step_list.js";

const viewer = byId("viewer", HTMLElement);
const keyInput = byId("key", HTMLInputElement);

/** @param {boolean} busy */
const showBusy = (busy) => viewer.setAttribute("aria-busy", String(busy));

/** @param {unknown} error */
function report(error) {
  const message = error instanceof Error ? error.message : String(error);
  showError(message, error instanceof Problem ? error.path : "", byId("readout", HTMLElement));
}

async function start() {
  const [sample, openapi, info, kernels] = await Promise.all([
    call("playground/sample.jpg").then((reply) => reply.blob()),
    ...["openapi.json", "info", "kernels"].map(async (url) => (await call(url)).json()),
  ]);
  const catalogue = readCatalogue(openapi);
  /** @type {import("./state.js").State} */
  const state = {
    file: new File([sample], "sample.jpg"),
    steps: [stepOf(catalogue.filters[0])],
    output: {},
    key: keyInput.value.trim(),
  };
  const pictures = new Pictures(state, catalogue.opsWithRoutes, info.needs_api_key);
  const fetchSoon = keepLive((signal) => pictures.fetchMissing(signal, update), showBusy);
  const showCode = startSnippetPanel(info.needs_api_key);
  const stepList = new StepList(state, catalogue, kernels, changed);
  const editor = new RegionEditor({
    changed: () => stepList.rebuild(),
    finished: () => stepList.drawOn(undefined),
  });

  function changed() {
    update();
    fetchSoon();
  }

  function update() {
    for (const step of followTargets(state)) stepList.redrawCard(step);
    const baseSize = pictures.get("input")?.baseSize;
    if (state.drawing && baseSize) attachRegions(state, state.drawing, baseSize);
    draw();
  }

  function draw() {
    const { file, steps, output, drawing } = state;
    const active = activeSteps(state);
    const result = pictures.get("result");
    const input = drawing && !regionsAreLost(state, drawing) ? pictures.get("input") : undefined;
    showSourceName(file);
    showPictures(pictures.get("source"), input, result);
    editor.show(drawing, Boolean(input));
    // A preview that leaves out later steps may lack a redaction, so it cannot be saved.
    showReadout(active.length === steps.length ? result : undefined);
    const isSound = !faultIn(state, steps, output);
    showCode(isSound ? makeRequest(file, steps, output, catalogue.opsWithRoutes) : undefined);

    const fault = faultIn(state, active, output);
    const error = fault ? new Problem(fault.message, fault.path) : pictures.error;
    if (error) report(error);
    else clearError();
  }

  byId("server", HTMLElement).textContent = `${info.version} · ${info.device}`;
  byId("key-card", HTMLElement).hidden = !info.needs_api_key;
  keyInput.addEventListener("input", () => {
    state.key = keyInput.value.trim();
    changed();
  });
  const binding = { values: state.output, prefix: "output.", changed, rebuilt: changed };
  byId("output", HTMLElement).append(
    ...fieldGroup(catalogue.outputKeys, (key) => simpleField(key, binding), {}),
  );
  startDivider();
  watchSource(state.file, (file) => {
    chooseFile(state, file);
    stepList.rebuild();
  });
  changed();
}

start().catch((error) => {
  report(error);
  showBusy(false);
});
