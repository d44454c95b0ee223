// A file that the page holds in memory, with what it has to know of the bytes.

/**
 * The 32-bit FNV-1a hash. Over plain HTTP, only localhost has the browser's own digests.
 * @param {Uint8Array} bytes
 */
function hashOf(bytes) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return hash >>> 0;
}

export class Upload extends File {
  /**
   * @param {ArrayBuffer} bytes
   * @param {string} name
   */
  constructor(bytes, name) {
    super([bytes], name);
    /** Tells it from another file, in a link too. Two scans often share a name and a size. */
    this.fingerprint = `${bytes.byteLength}-${hashOf(new Uint8Array(bytes))}`;
    /** Programs disagree on which way up such a file is, so the server has to be told. */
    this.needsOrient = /^(RIFF.*EXIF|.PNG.*eXIf)/s.test(new TextDecoder("latin1").decode(bytes));
  }
}
