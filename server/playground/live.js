// Keeps a result up to date, with one request in flight however fast the controls move.

// A run that a change has outdated is aborted only once it is this old. Otherwise a dragged slider
// would start a new upload at every move.
const GRACE_MS = 300;

/**
 * @param {(signal: AbortSignal) => Promise<void>} run Reads the latest state. Must not reject.
 * @param {(busy: boolean) => void} onBusy
 * @returns {() => void} To be called after each change.
 */
export function keepLive(run, onBusy) {
  let stale = false;
  /** @type {{controller: AbortController, began: number} | undefined} */
  let current;

  async function catchUp() {
    onBusy(true);
    while (stale) {
      stale = false;
      current = { controller: new AbortController(), began: performance.now() };
      await run(current.controller.signal);
    }
    current = undefined;
    onBusy(false);
  }

  return () => {
    if (stale) return;
    stale = true;
    if (!current) return void catchUp();
    const { controller, began } = current;
    setTimeout(() => controller.abort(), began + GRACE_MS - performance.now());
  };
}
