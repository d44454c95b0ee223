// sharp making several results of one file on one thread. Reads the order as JSON from standard
// input, and writes the JPEGs and its times in seconds as JSON. sharp has no hash, so it only makes
// the pixels for one. It lets libjpeg-turbo shrink the file while decoding, as it does by default.
"use strict";

const fs = require("node:fs");
const sharp = require("sharp");

const HASH_SIDE = 100;

async function main() {
  const order = JSON.parse(fs.readFileSync(0, "utf8"));
  const file = Buffer.from(order.file, "base64");
  sharp.cache(false);
  sharp.concurrency(1);

  // Like blurd, it filters the stored levels without converting them.
  const fromFile = () => sharp(file, { ignoreIcc: true, autoOrient: true });
  const fromShared = async () => {
    const shared = fromFile().resize(order.sharedWidth).raw();
    const { data, info } = await shared.toBuffer({ resolveWithObject: true });
    const { width, height, channels } = info;
    return () => sharp(data, { raw: { width, height, channels } });
  };

  const run = async () => {
    const open = order.way === "shared" ? await fromShared() : fromFile;
    const files = [];
    for (const [width, sigma] of order.jpegs) {
      const image = open().resize(width);
      if (sigma) image.blur(sigma);
      files.push(await image.jpeg({ quality: order.quality, optimiseCoding: false }).toBuffer());
    }
    await open().resize(HASH_SIDE, HASH_SIDE, { fit: "inside" }).raw().toBuffer();
    return files;
  };

  const files = (await run()).map((each) => each.toString("base64"));
  const times = [];
  const end = performance.now() + 1000 * order.seconds;
  while (performance.now() < end || times.length < 3) {
    const start = performance.now();
    await run();
    times.push((performance.now() - start) / 1000);
  }
  process.stdout.write(JSON.stringify({ files, times }));
}

main();
