// Talks to the server. URLs are relative, so that the page works behind a path prefix.

/**
 * @typedef {object} Result
 * @property {Blob} blob
 * @property {number} width
 * @property {number} height
 * @property {string} backend
 * @property {string[]} warnings
 * @property {{name: string, milliseconds: number}[]} stages
 */

/** A refusal. Its `path` names the field at fault, and may be empty. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {string} path
   */
  constructor(message, path) {
    super(message);
    this.path = path;
  }
}

/** @param {Response} reply */
async function problemOf(reply) {
  // A proxy's error page is not JSON.
  const { detail, field } = await reply.json().catch(() => ({}));
  const aboutImage = [413, 415, 422].includes(reply.status);
  const path = reply.status === 401 ? "key" : (field ?? (aboutImage ? "image" : ""));
  return new Problem(detail ?? `The server answered ${reply.status}.`, path);
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function call(url, options) {
  const reply = await fetch(url, options).catch(() => {
    throw new Problem("The server cannot be reached.", "");
  });
  if (!reply.ok) throw await problemOf(reply);
  return reply;
}

/**
 * @param {import("./request.js").Request} request
 * @param {string} key Empty for none.
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function send({ file, route, spec }, key, signal) {
  if (/[^!-~]/.test(key)) throw new Problem("A key is ASCII, with no spaces.", "key");
  const body = new FormData();
  body.append("image", file);
  body.append("spec", JSON.stringify(spec));
  const headers = new Headers(key ? { Authorization: `Bearer ${key}` } : {});
  const reply = await call(route, { method: "POST", headers, body, signal });

  /** @param {string} name */
  const header = (name) => reply.headers.get(name) ?? "";
  const timings = [...header("Server-Timing").matchAll(/(\w+);dur=([\d.]+)/g)];
  return {
    blob: await reply.blob(),
    width: Number(header("Blurd-Width")),
    height: Number(header("Blurd-Height")),
    backend: header("Blurd-Backend"),
    // fetch() joins repeated headers with commas, which a warning may hold too. So the text is cut
    // only where a sentence has ended, and none of it is dropped.
    warnings: header("Blurd-Warning").replaceAll("., ", ".\n").split("\n").filter(Boolean),
    stages: timings.map(([, name, time]) => ({ name, milliseconds: Number(time) })),
  };
}
