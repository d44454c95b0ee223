// Saves several results at once, as the ZIP that the server makes of them. That takes a request of
// its own, which is given up if the work changes meanwhile: its ZIP might lack a later redaction.

import { Problem, send } from "./api.js";
import { button } from "./dom.js";
import { saveFile } from "./files.js";
import { resultName, sameRequest } from "./model/request.js";
import { show, state } from "./store.js";

/** @typedef {import("./model/request.js").Request} Request */

const GIVEN_UP = "No ZIP was saved, since the work changed. Press Download all again.";

/** @type {{request: Request, controller: AbortController} | undefined} */
let flight;

/** @param {Request} request */
async function saveAll(request) {
  if (flight) return;
  const own = { request, controller: new AbortController() };
  flight = own;
  show({ refusal: undefined, notice: undefined });
  try {
    const { files } = await send(request, state.key, own.controller.signal, "application/zip");
    if (flight !== own) return;
    saveFile(files[0], `${resultName(request)}.zip`);
  } catch (error) {
    if (flight !== own) return;
    const reason = error instanceof Problem ? error.message : String(error);
    state.refusal = { message: `No ZIP was saved: ${reason}`, path: "" };
  }
  flight = undefined;
  show({});
}

/**
 * To be called after every change of the state, since it also gives up a request that is outdated.
 * @param {Request | undefined} request That of the results, if they can be saved.
 */
export function archiveButton(request) {
  if (flight && !sameRequest(flight.request, request)) {
    flight.controller.abort();
    flight = undefined;
    state.notice = GIVEN_UP;
  }
  const properties = { id: "download-all", disabled: !request, "aria-busy": String(!!flight) };
  const text = flight ? "Packing…" : "Download all";
  return button(text, properties, () => request && saveAll(request));
}
