// Calls that must not compile. tsc fails if a line that is marked has no error. Never run.
import type { Client } from "openapi-fetch";
import type { paths } from "./blurd.js";
import { blurd, type Schemas } from "./manual.js";

declare const image: File, text: string, byMethod: Client<paths>;

// @ts-expect-error: a misspelt key that is needed, in JSON
blurd["/process"].POST({ body: { image: text, steps: [{ op: "resize", widht: 600 }] } });
// @ts-expect-error: the same in a form
blurd["/process"].POST({ body: { image, spec: { steps: [{ op: "resize", widht: 600 }] } } });
// @ts-expect-error: an empty step
blurd["/process"].POST({ body: { image: text, steps: [{}] } });
// @ts-expect-error: a step with no op
blurd["/process"].POST({ body: { image, steps: [{ sigma: 2 }] } });
// @ts-expect-error: an unknown op
blurd["/process"].POST({ body: { image, steps: [{ op: "blurr", sigma: 2 }] } });
// @ts-expect-error: a disk has no sigma
blurd["/process"].POST({ body: { image, steps: [{ op: "blur", type: "disk", sigma: 2 }] } });
// @ts-expect-error: neither radius nor kernel
blurd["/process"].POST({ body: { image, steps: [{ op: "erode", shape: "disk" }] } });
// @ts-expect-error: a picture is named in a step, not put there
blurd["/process"].POST({ body: { image, steps: [{ op: "fill", mask: image }] } });
// @ts-expect-error: a result with no name
blurd["/process"].POST({ body: { image, outputs: [{ format: "png" }] } });
// @ts-expect-error: a format that is only read
blurd["/process"].POST({ body: { image: text, format: "heic" } });
// @ts-expect-error: a region with no height
blurd["/blur"].POST({ body: { image, sigma: 2, regions: [{ x: 1, y: 2, width: 3 }] } });
// @ts-expect-error: text for a number, in a query
blurd["/blur"].POST({ body: image, params: { query: { sigma: "2" } } });
// @ts-expect-error: openapi-fetch would send this key twice
blurd["/blur"].POST({ body: image, params: { query: { sigma: [2, 3] } } });
// @ts-expect-error: no image
blurd["/blur"].POST({ body: { sigma: 2 } });
// @ts-expect-error: a file that was not awaited
blurd["/blur"].POST({ body: { image: Promise.resolve(image), sigma: 2 } });
// @ts-expect-error: an unknown kernel
blurd["/convolve"].POST({ body: { image, spec: { kernel: "embos" } } });
// @ts-expect-error: an op is no route
blurd["/resize"].POST({ body: image });

// @ts-expect-error: a misspelt key, with the other kind of client
byMethod.POST("/process", { body: { image: text, steps: [{ op: "resize", widht: 600 }] } });
// @ts-expect-error: an empty step, likewise
byMethod.POST("/process", { body: { image, spec: { steps: [{}] } } });

// @ts-expect-error: a misspelt optional key
({ op: "resize", width: 600, hieght: 400 }) satisfies Schemas["Step"];
// @ts-expect-error: another op's key
({ op: "resize", width: 600, sigma: 2 }) satisfies Schemas["Step"];
// @ts-expect-error: a misspelt key of a region
({ sigma: 2, regions: [{ box: [1, 2, 3, 4], faether: 2 }] }) satisfies Schemas["BlurSpec"];
// @ts-expect-error: a misspelt output key
({ image: text, steps: [], qualty: 70 }) satisfies Schemas["ProcessRequest"];
// @ts-expect-error: a key of the request alone, in one of its results
({ name: "small", orient: false }) satisfies Schemas["NamedOutput"];

const { data, error } = await blurd["/blur"].POST({ body: { image, sigma: 2 }, parseAs: "blob" });
// @ts-expect-error: the error was not checked
data.size;
// @ts-expect-error: no such code
error?.code === "too_busy";
