// Starts the playground. There is one state, in store.js. After every change to it, whether by the
// user or by a reply, draw() makes the whole page agree with it.

import { readAddress, watchAddress, writeAddress } from "./address.js";
import { drawAlert, unmarkField } from "./alert.js";
import { get } from "./api.js";
import { drawCodePanel } from "./code_panel.js";
import { drawControls, watchControls } from "./controls/cards.js";
import { byId } from "./dom.js";
import { drawFindings, followSearch } from "./find_faces.js";
import { readCatalogue } from "./model/catalogue.js";
import { blame, keyFault, workFault } from "./model/faults.js";
import { firstState } from "./model/state.js";
import { Upload } from "./model/upload.js";
import { currentProblem, fetchMissing, retry, staleResult, wholeResult } from "./pictures.js";
import { openStore, state } from "./store.js";
import { drawTopBar, watchPage } from "./top_bar.js";
import { drawCentreRings } from "./viewer/centre_rings.js";
import { drawOutlines } from "./viewer/outlines.js";
import { drawReadout } from "./viewer/readout.js";
import { watchHover } from "./viewer/region_gestures.js";
import { watchRegionKeys } from "./viewer/region_keys.js";
import { drawRegionTools } from "./viewer/region_tools.js";
import { drawStage, watchStage } from "./viewer/stage.js";
import { drawStepper, watchStepperKeys } from "./viewer/stepper.js";
import { viewOf } from "./viewer/view.js";

/** @param {boolean} busy */
const drawBusy = (busy) => byId("viewer").setAttribute("aria-busy", String(busy));

function draw() {
  const [isFetching, isSearching] = [fetchMissing(), followSearch()];
  drawBusy(isFetching || isSearching || state.reading > 0);
  // Until the faces have their regions, the result and the code would leave them on show.
  const whole = isSearching ? undefined : wholeResult();
  const problem = currentProblem();
  const fault =
    state.refusal ??
    keyFault(state) ??
    (problem && blame(state, problem)) ??
    workFault(state, "whole");

  unmarkField();
  drawTopBar();
  drawControls();
  drawFindings();
  drawStepper();
  drawRegionTools(); // It takes room from the stage, so it comes before anything is placed there.
  drawOutlines();
  drawCentreRings();
  drawStage(viewOf());
  drawReadout(whole ?? staleResult(), Boolean(whole));
  drawCodePanel(whole?.files[0].type, isSearching);
  drawAlert(fault, retry);
  writeAddress();
}

async function load() {
  const [sample, openapi, info, kernels] = await Promise.all([
    get("playground/sample.jpg").then((reply) => reply.arrayBuffer()),
    ...["openapi.json", "info", "kernels"].map(async (url) => (await get(url)).json()),
  ]);
  byId("server").textContent = `${info.version} · ${info.device}`;
  const catalogue = readCatalogue(openapi, info, kernels, new Upload(sample, "sample.jpg"));
  return firstState(catalogue, info.needs_api_key);
}

function start() {
  drawBusy(true);
  drawAlert(undefined, start);
  load().then(
    (first) => {
      readAddress(first, location.href);
      openStore(first, draw);
      watchAddress();
      watchPage();
      watchControls();
      watchStage();
      watchStepperKeys();
      watchRegionKeys();
      watchHover();
    },
    (error) => {
      drawAlert({ message: error.message, path: "", canRetry: true }, start);
      drawBusy(false);
    },
  );
}

start();
