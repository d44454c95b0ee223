// Starts the playground, and joins its parts: any change sends a request and shows its result.

import { call, Problem, send } from "./api.js";
import { readCatalogue } from "./catalogue.js";
import { showResult, showSource, startDivider } from "./comparison.js";
import { byId } from "./dom.js";
import { clearError, showError } from "./field.js";
import { fieldGroup, simpleField } from "./fields.js";
import { watchSource } from "./image_source.js";
import { keepLive } from "./live.js";
import { showReadout } from "./readout.js";
import { makeRequest, resultName } from "./request.js";
import { startSnippetPanel } from "./snippet_panel.js";
import { StepList } from "./step_list.js";

const viewer = byId("viewer", HTMLElement);
const keyInput = byId("key", HTMLInputElement);

/** @param {boolean} busy */
const showBusy = (busy) => viewer.setAttribute("aria-busy", String(busy));

/** @param {unknown} error */
function report(error) {
  const message = error instanceof Error ? error.message : String(error);
  showError(message, error instanceof Problem ? error.path : "", byId("readout", HTMLElement));
  document.body.classList.add("failed");
}

async function start() {
  const [sample, openapi, info, kernels] = await Promise.all([
    call("playground/sample.jpg").then((reply) => reply.blob()),
    ...["openapi.json", "info", "kernels"].map(async (url) => (await call(url)).json()),
  ]);
  const catalogue = readCatalogue(openapi);
  const showCode = startSnippetPanel(info.needs_api_key);
  const changed = keepLive(refresh, showBusy);
  const steps = new StepList(catalogue, kernels, changed);
  const output = { values: {}, prefix: "output.", changed, rebuilt: changed };
  let file = new File([sample], "sample.jpg");
  /** @type {File | undefined} */
  let shownFile;

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    const { active } = steps;
    const request = makeRequest(file, active, output.values, catalogue.opsWithRoutes);
    const key = keyInput.value.trim();
    showCode(request);
    try {
      if (info.needs_api_key && !key) {
        await showSource(request.file);
        throw new Problem("This server needs an API key.", "key");
      }
      const result = await send(request, key, signal);
      if (request.file !== shownFile && !(await showSource(request.file))) {
        // The browser does not know the format, so the server converts it.
        await showSource(
          (await send({ ...request, route: "process", spec: {} }, key, signal)).blob,
        );
      }
      shownFile = request.file;
      showReadout(result, await showResult(result.blob), resultName(request));
      steps.measure(active.at(-1), result);
      clearError();
      document.body.classList.remove("failed");
    } catch (error) {
      if (!signal.aborted) report(error);
    }
  }

  byId("server", HTMLElement).textContent = `${info.version} · ${info.device}`;
  byId("key-card", HTMLElement).hidden = !info.needs_api_key;
  keyInput.addEventListener("input", changed);
  byId("output", HTMLElement).append(
    ...fieldGroup(catalogue.outputKeys, (key) => simpleField(key, output), {}),
  );
  startDivider();
  watchSource(file, (chosen) => {
    file = chosen;
    changed();
  });
}

start().catch((error) => {
  report(error);
  showBusy(false);
});
