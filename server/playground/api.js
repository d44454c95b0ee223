// Talks to the server. URLs are relative, so that the page works behind a path prefix.

import { pathOfField } from "./model/request.js";

/**
 * @typedef {object} Reply
 * @property {File[]} files One, or one for each of several results.
 * @property {string} backend
 * @property {string[]} warnings
 * @property {{name: string, milliseconds: number}[]} stages
 */

// fetch() joins repeated headers with commas, which a warning may hold too. So the text is cut only
// before the words that start one. A cut that is missed leaves two warnings on one line.
const BETWEEN_WARNINGS =
  /(?<!\bin \S+), (?=(?:the|an?|in|divisor|mask|further) |steps\[|outputs\[)/;

/** A failed call. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {string} path Of the field at fault, or empty.
   * @param {boolean} canRetry Whether the same call may work later.
   */
  constructor(message, path, canRetry) {
    super(message);
    this.path = path;
    this.canRetry = canRetry;
  }
}

/** @returns {never} */
function unreachable() {
  throw new Problem("The server cannot be reached.", "", true);
}

/**
 * @param {Response} reply
 * @param {(field: string) => string} pathOf
 */
async function problemOf(reply, pathOf) {
  const { status } = reply;
  // A proxy's error page is not JSON.
  const { detail, field } = (await reply.json().catch(() => undefined)) ?? {};
  const message = String(detail ?? `The server answered ${status}.`);
  if (status === 401 || status === 403) return new Problem(message, "key", true);
  const otherwise = [413, 415, 422].includes(status) ? "image" : "";
  const canRetry = status === 408 || status === 429 || status >= 500;
  return new Problem(message, field ? pathOf(String(field)) : otherwise, canRetry);
}

/** @param {string} url */
export async function get(url) {
  const reply = await fetch(url).catch(unreachable);
  if (!reply.ok) throw await problemOf(reply, () => "");
  return reply;
}

/**
 * @param {Response} reply
 * @returns {Promise<File[]>}
 */
async function filesOf(reply) {
  const type = reply.headers.get("Content-Type") ?? "";
  if (!type.startsWith("multipart/")) return [new File([await reply.blob()], "", { type })];
  /** @type {File[]} */
  const files = [];
  (await reply.formData()).forEach((part) => part instanceof File && files.push(part));
  return files;
}

/**
 * @param {import("./model/request.js").Request} request
 * @param {string} key Empty for none.
 * @param {AbortSignal} signal
 * @param {string} [accept] A media type to ask for.
 * @returns {Promise<Reply>}
 */
export async function send(request, key, signal, accept) {
  const body = new FormData();
  for (const [name, file] of request.parts) body.append(name, file);
  body.append("spec", JSON.stringify(request.spec));
  const headers = new Headers(key ? { Authorization: `Bearer ${key}` } : {});
  if (accept) headers.set("Accept", accept);
  const options = { method: "POST", headers, body, signal };
  const reply = await fetch(request.route, options).catch(unreachable);
  if (!reply.ok) throw await problemOf(reply, (field) => pathOfField(request, field));

  /** @param {string} name */
  const header = (name) => reply.headers.get(name) ?? "";
  const timings = [...header("Server-Timing").matchAll(/(\w+);dur=([\d.]+)/g)];
  return {
    files: await filesOf(reply).catch(unreachable),
    backend: header("Blurd-Backend"),
    warnings: header("Blurd-Warning").split(BETWEEN_WARNINGS).filter(Boolean),
    stages: timings.map(([, name, time]) => ({ name, milliseconds: Number(time) })),
  };
}
