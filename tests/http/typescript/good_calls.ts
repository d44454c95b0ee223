// Calls that must compile and work. test_typescript.py puts this beside the generated types and
// the code of docs/clients.md, runs it, and checks what it prints.
import createClient from "openapi-fetch";
import type { paths } from "./blurd.js";
import { blurd, redact, type Schemas } from "./manual.js";

async function base64(blob: Blob) {
  return btoa(Array.from(new Uint8Array(await blob.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
}

async function picture(call: Promise<{ data?: Blob; error?: Schemas["Problem"] }>) {
  const { data, error } = await call;
  if (!data) throw new Error(error?.detail);
  return base64(data);
}

export async function callAll(baseUrl: string, image: File, mask: Blob) {
  const json = createClient<paths>({ baseUrl });
  const parseAs = "blob";
  const text = await base64(image);
  const box = [10, 20, 90, 80];
  const regions: Schemas["Region"][] = [
    { x: 1, y: 2, width: 30, height: 40, shape: "ellipse" },
    { box, feather: 3 },
    { points: [[5, 5], [60, 9], [30, 50]], grow: 2 },
  ];
  const small: Schemas["Resize"] = { op: "resize", height: 20 };
  const erode: Schemas["Step"] = { op: "erode", kernel: [[0, 1], [1, 1]] };

  const several = await blurd["/process"].POST({
    body: { image, outputs: [{ name: "small", steps: [small] }, { name: "hash", format: "blurhash" }] },
    parseAs: "stream",
  });
  const parts = await several.response.formData();
  const hash = await blurd["/process"].POST({ body: { image, format: "blurhash" }, parseAs: "text" });
  const refusal = await blurd["/blur"].POST({ body: { image, sigma: -1 }, parseAs });
  const { data: info } = await blurd["/info"].GET();
  const { data: kernels } = await blurd["/kernels"].GET();

  return {
    pictures: {
      manual: await base64(await redact(image, regions)),
      json: await picture(json.POST("/blur", { body: { image: text, sigma: [2, 3] }, parseAs })),
      form: await picture(blurd["/blur"].POST({ body: { image, sigma: [2, 3] }, parseAs })),
      query: await picture(
        blurd["/blur"].POST({ body: image, params: { query: { sigma: 2.5, linear: true } }, parseAs }),
      ),
      listInQuery: await picture(
        blurd["/process"].POST({ body: image, params: { query: { steps: JSON.stringify([erode]) } }, parseAs }),
      ),
      mask: await picture(blurd["/blur"].POST({ body: { image, mask, type: "disk", radius: 3 }, parseAs })),
      overlay: await picture(
        blurd["/process"].POST({ body: { image, logo: mask, steps: [{ op: "overlay", source: "logo", width: 30 }] }, parseAs }),
      ),
      named: await picture(blurd["/convolve"].POST({ body: { image, kernel: "emboss" }, parseAs })),
      weights: await picture(
        blurd["/convolve"].POST({ body: { image, spec: { kernel: { x: [1, 2, 1], y: [1, 1] } } }, parseAs }),
      ),
      part: await base64(parts.get("small") as File),
    },
    hashes: [hash.data, await (parts.get("hash") as File).text()],
    refusal: refusal.error?.code === "bad_spec" && refusal.error.field,
    formats: info?.formats.output,
    kernel: kernels?.["box-3"].kernel,
  };
}
