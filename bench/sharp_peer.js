// sharp doing blurd's job on one thread. Reads a task as JSON from standard input, and writes its
// result and its times in seconds as JSON. blur() is left as users get it: libvips cuts the
// Gaussian near 1.8 sigma. The encoders get their fastest settings that compress.
"use strict";

const fs = require("node:fs");
const sharp = require("sharp");

async function main() {
  const task = JSON.parse(fs.readFileSync(0, "utf8"));
  const file = Buffer.from(task.file, "base64");
  const side = Math.sqrt(task.kernel?.length ?? 0);
  const animated = ["WEBP", "GIF", "FAX"].includes(task.output);
  sharp.cache(false);
  sharp.concurrency(1);

  const run = () => {
    const image = sharp(file, { animated }).autoOrient().keepIccProfile();
    if (task.width) image.resize(task.width);
    else if (side) image.convolve({ width: side, height: side, kernel: task.kernel });
    else if (task.sigma) image.blur(task.sigma);
    if (task.output === "PNG") image.png({ compressionLevel: 1 });
    else if (task.output === "AVIF") image.avif({ quality: task.quality, effort: 0, chromaSubsampling: "4:2:0" });
    else if (task.output === "TIFF") image.tiff({ compression: "deflate" });
    else if (task.output === "FAX") image.toColourspace("b-w").tiff({ compression: "ccittfax4", bitdepth: 1 });
    else if (task.output === "GIF") image.gif({ effort: 1 });
    else if (task.output === "WEBP") image.webp({ quality: task.quality, effort: 2 });
    else image.jpeg({ quality: task.quality, optimiseCoding: false });
    return image.toBuffer();
  };

  const result = await run();
  const times = [];
  for (const end = performance.now() + 1000 * task.seconds; performance.now() < end || times.length < 3; ) {
    const start = performance.now();
    await run();
    times.push((performance.now() - start) / 1000);
  }
  process.stdout.write(JSON.stringify({ file: result.toString("base64"), times }));
}

main();
