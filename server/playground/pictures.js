// Fetches the pictures that the state calls for. Each is kept with the request that made it, and
// is handed out only while the state still calls for that very request. So none is ever stale.

import { Problem, send } from "./api.js";
import { stepsBefore } from "./geometry.js";
import { makeRequest, sameRequest } from "./request.js";
import { activeSteps, faultIn } from "./state.js";

/**
 * @typedef {import("./request.js").Request} Request
 * @typedef {import("./state.js").Step} Step
 *
 * @typedef {object} Picture
 * @property {Request} request
 * @property {string} url
 * @property {string} [fileUrl] The reply's own file, if `url` is only a preview of it.
 * @property {number} ratio Its width over its height.
 * @property {import("./api.js").Result} [reply] Absent if the browser read the file by itself.
 * @property {number[]} [baseSize] For the input: the size of its base (see geometry.js).
 *
 * @typedef {"source" | "input" | "result"} Role The input is that of the step being drawn on.
 */

/** @type {Role[]} In the order in which they are fetched. */
const ROLES = ["source", "input", "result"];

/**
 * @param {Blob} blob
 * @returns {Promise<{url: string, ratio: number} | undefined>} Undefined if the browser cannot.
 */
async function decode(blob) {
  const image = new Image();
  image.src = URL.createObjectURL(blob);
  try {
    await image.decode();
    return { url: image.src, ratio: image.naturalWidth / image.naturalHeight };
  } catch {
    URL.revokeObjectURL(image.src);
    return undefined;
  }
}

/**
 * For a result that browsers do not show, such as a TIFF: the server makes a PNG of it.
 * @param {Blob} blob
 * @param {string} key
 * @param {AbortSignal} signal
 */
async function preview(blob, key, signal) {
  const png = await send(makeRequest(new File([blob], "result"), [], {}, []), key, signal);
  const decoded = await decode(png.blob);
  return decoded && { ...decoded, fileUrl: URL.createObjectURL(blob) };
}

export class Pictures {
  #state;
  #opsWithRoutes;
  #needsKey;
  /** @type {Partial<Record<Role, Picture>>} */
  #kept = {};
  /** @type {{role: Role, request: Request, key: string, error: unknown} | undefined} */
  #failure;

  /**
   * @param {import("./state.js").State} state
   * @param {string[]} opsWithRoutes
   * @param {boolean} needsKey
   */
  constructor(state, opsWithRoutes, needsKey) {
    this.#state = state;
    this.#opsWithRoutes = opsWithRoutes;
    this.#needsKey = needsKey;
  }

  /**
   * Undefined while it is on its way, or cannot be had.
   * @param {Role} role
   */
  get(role) {
    const kept = this.#kept[role];
    return sameRequest(kept?.request, this.#wanted(role)) ? kept : undefined;
  }

  /** What went wrong with a request that the state still calls for, if anything. */
  get error() {
    const failure = this.#failure;
    if (failure?.key !== this.#state.key) return undefined;
    return sameRequest(failure.request, this.#wanted(failure.role)) ? failure.error : undefined;
  }

  /**
   * Fetches those that are missing, and stops at the first failure. It never rejects.
   * @param {AbortSignal} signal
   * @param {() => void} onProgress Called after each picture or failure.
   */
  async fetchMissing(signal, onProgress) {
    this.#failure = undefined;
    for (const role of ROLES) {
      const request = this.#wanted(role);
      const { key } = this.#state;
      if (!request || this.get(role)) continue;
      try {
        const picture = await this.#load(role, request, key, signal);
        const isWanted = sameRequest(request, this.#wanted(role));
        const dropped = isWanted ? this.#kept[role] : picture;
        for (const url of [dropped?.url, dropped?.fileUrl]) URL.revokeObjectURL(url ?? "");
        if (!isWanted) return;
        this.#kept[role] = picture;
      } catch (error) {
        if (!signal.aborted) this.#failure = { role, request, key, error };
        return;
      } finally {
        onProgress();
      }
    }
  }

  /**
   * Undefined if the state has no use for it, or has a fault that rules it out.
   * @param {Role} role
   */
  #wanted(role) {
    const state = this.#state;
    if (role === "source") return makeRequest(state.file, [], {}, []);
    const steps = activeSteps(state);
    if (role === "input") return state.drawing && this.#plainRequest(steps.slice(0, -1));
    if (faultIn(state, steps, state.output)) return undefined;
    return makeRequest(state.file, steps, state.output, this.#opsWithRoutes);
  }

  /**
   * With no output key but `orient`, the only one that moves pixels.
   * @param {Step[]} steps
   */
  #plainRequest(steps) {
    const { file, output } = this.#state;
    if (faultIn(this.#state, steps, {})) return undefined;
    return makeRequest(file, steps, { orient: output.orient }, []);
  }

  /**
   * @param {Role} role
   * @param {Request} request
   * @param {string} key
   * @param {AbortSignal} signal
   * @returns {Promise<Picture>}
   */
  async #load(role, request, key, signal) {
    // The server converts a source only if the browser does not know its format.
    const local = role === "source" && (await decode(request.file));
    if (local) return { request, ...local };
    if (this.#needsKey && !key) throw new Problem("This server needs an API key.", "key");

    const { drawing } = this.#state;
    const toBase = role === "input" && drawing && stepsBefore(this.#state, drawing).toBase;
    const baseRequest = toBase ? this.#plainRequest(toBase) : undefined;
    const reply = await send(request, key, signal);
    const isOwnBase = !baseRequest || sameRequest(baseRequest, request);
    const { width, height } = isOwnBase ? reply : await send(baseRequest, key, signal);
    const decoded = (await decode(reply.blob)) ?? (await preview(reply.blob, key, signal));
    if (!decoded) throw new Error("This browser cannot show the result.");
    return { request, reply, baseSize: baseRequest && [width, height], ...decoded };
  }
}
