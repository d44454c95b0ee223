// A request as code to copy. The code reads the API key from the environment, so none is shown.

import { resultName } from "./request.js";

/**
 * @typedef {object} Call
 * @property {string} url
 * @property {string} route
 * @property {string[][]} parts The name of each part, and that of its file.
 * @property {string} result The file to write; or for several results, their folder.
 * @property {import("./catalogue.js").Values} spec
 * @property {boolean} needsKey
 */

const KEY_VARIABLE = "BLURD_API_KEY";
const LONGEST_LINE = 72;

/**
 * A string literal that is valid in both JavaScript and Python.
 * @param {string} text
 */
const quoted = (text) => JSON.stringify(text);

/** @param {string} text */
function shellWord(text) {
  // zsh expands a word that starts with =.
  if (/^(?!=)[\w@=:.,/-]+$/.test(text)) return text;
  // A terminal would take a pasted control character for a key press.
  /** @param {string} control */
  const printed = (control) => `'"$(printf '\\${control.charCodeAt(0).toString(8)}')"'`;
  return `'${text.replaceAll("'", "'\\''").replace(/[\0-\t\v-\x1f\x7f]/g, printed)}'`;
}

/** @type {(name: string) => string} With ./ before it, if it would pass for a flag or a key. */
const pathOf = (name) => (/^-|^[a-z][\w-]*=/i.test(name) ? `./${name}` : name);

/**
 * JSON, broken over lines only where it is long.
 * @param {unknown} value
 * @param {string} tab
 * @param {(flag: boolean) => string} boolean Spells true and false in the language.
 * @returns {string}
 */
function literal(value, tab, boolean) {
  if (typeof value === "boolean") return boolean(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  const items = Object.entries(value).map(
    ([name, item]) => (isList ? "" : `${quoted(name)}: `) + literal(item, tab, boolean),
  );
  const line = open + items.join(", ") + close;
  if (line.length <= LONGEST_LINE) return line;
  return `${open}${`\n${items.join(",\n")},`.replaceAll("\n", `\n${tab}`)}\n${close}`;
}

/** @param {(string | false)[]} lines */
const present = (lines) => lines.filter((line) => line !== false);

/** @param {string[]} part */
function curlPart([name, source]) {
  // After -F, a name with a comma or semicolon needs quotes, and a lone dash is standard input.
  const path = source === "-" ? "./-" : source;
  const file = /^[\w./-]+$/.test(path) ? path : `"${path.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${shellWord(`${name}=@${file}`)}`;
}

/** @param {Call} call */
function curl({ url, parts, result, spec, needsKey }) {
  const saved = shellWord(pathOf(spec.outputs ? `${result}.zip` : result));
  return present([
    `curl --fail-with-body -sS ${shellWord(url)}`,
    needsKey && `-H "Authorization: Bearer $${KEY_VARIABLE}"`,
    Boolean(spec.outputs) && "-H 'Accept: application/zip'",
    ...parts.map(curlPart),
    `--form-string ${shellWord(`spec=${JSON.stringify(spec)}`)}`,
    `-o ${saved}`,
    // Status 22 is a refusal, whose text curl has written to the output file. It is shown and then
    // removed, so that it cannot pass for a picture.
    `|| { [ $? = 22 ] && cat ${saved} >&2 && rm ${saved}; false; }`,
  ]).join(" \\\n  ");
}

/** @type {(name: string, value: unknown) => string} */
function keyWord(name, value) {
  // After the =, an @ would make the command read a file of that name.
  if (String(value).startsWith("@")) return `spec=${shellWord(JSON.stringify({ [name]: value }))}`;
  const isWords = Array.isArray(value) && typeof value[0] === "string";
  const text = typeof value === "object" && !isWords ? JSON.stringify(value) : String(value);
  return `${name}=${shellWord(text)}`;
}

/** @param {Call} call */
function command({ route, parts: [[, image], ...pictures], result, spec }) {
  const { steps, ...others } = spec;
  // Beside a resize or a rotate, the output's background would pass for the step's.
  const isOneStep = steps?.length === 1 && !others.outputs && !others.background;
  const { op = route, ...keys } = isOneStep ? { ...steps[0], ...others } : spec;
  keys.format ??= "png"; // The command's own default follows the source.
  const files = new Map(pictures.map(([part, name]) => [part, shellWord(`@${pathOf(name)}`)]));
  /** @param {[string, any]} key */
  const wordOf = ([name, value]) =>
    files.has(value) ? `${name}=${files.get(value)}` : keyWord(name, value);
  const words = [
    `blurd ${op}`,
    ...Object.entries(keys).map(wordOf),
    ...(op === "process" ? pictures.map(([part]) => wordOf([part, part])) : []),
    `${shellWord(pathOf(image))} -o ${shellWord(pathOf(spec.outputs ? `${result}/` : result))}`,
  ];
  return words.join(words.join(" ").length <= LONGEST_LINE ? " " : " \\\n  ");
}

/** @param {Call} call */
function javascript({ url, parts, result, spec, needsKey }) {
  const saveOne = [`await writeFile(${quoted(result)}, Buffer.from(await reply.arrayBuffer()));`];
  const saveSeveral = [
    `const folder = ${quoted(result)};`,
    "await mkdir(folder, { recursive: true });",
    "for (const file of (await reply.formData()).values()) {",
    "  await writeFile(`${folder}/${file.name}`, Buffer.from(await file.arrayBuffer()));",
    "}",
  ];
  return present([
    "// For Node.js 18 or later, in an .mjs file.",
    `import { ${spec.outputs ? "mkdir, " : ""}readFile, writeFile } from "node:fs/promises";`,
    "",
    `const spec = ${literal(spec, "  ", String)};`,
    "const body = new FormData();",
    ...parts.map(
      ([name, file]) => `body.append("${name}", new Blob([await readFile(${quoted(file)})]));`,
    ),
    'body.append("spec", JSON.stringify(spec));',
    `const reply = await fetch(${quoted(url)}, {`,
    '  method: "POST",',
    needsKey && `  headers: { Authorization: \`Bearer \${process.env.${KEY_VARIABLE}}\` },`,
    "  body,",
    "});",
    "if (!reply.ok) throw new Error(await reply.text());",
    ...(spec.outputs ? saveSeveral : saveOne),
  ]).join("\n");
}

/** @param {Call} call */
function python({ url, parts, result, spec, needsKey }) {
  const several = Boolean(spec.outputs);
  const headers = present([
    needsKey && `"Authorization": "Bearer " + os.environ["${KEY_VARIABLE}"]`,
    several && '"Accept": "application/zip"',
  ]);
  const files = parts.map(([name, file]) => `"${name}": Path(${quoted(file)}).read_bytes()`);
  return present([
    several && "import io",
    "import json",
    needsKey && "import os",
    "from pathlib import Path",
    several && "from zipfile import ZipFile",
    "",
    "import requests",
    "",
    `spec = ${literal(spec, "    ", (flag) => (flag ? "True" : "False"))}`,
    "reply = requests.post(",
    `    ${quoted(url)},`,
    headers.length > 0 && `    headers={${headers.join(", ")}},`,
    `    files={${files.join(",\n           ")}},`,
    '    data={"spec": json.dumps(spec)},',
    ")",
    "if not reply.ok:",
    "    raise RuntimeError(reply.text)",
    several
      ? `ZipFile(io.BytesIO(reply.content)).extractall(${quoted(result)})`
      : `Path(${quoted(result)}).write_bytes(reply.content)`,
  ]).join("\n");
}

/** @type {Record<string, (call: Call) => string>} */
const WRITERS = { curl, blurd: command, fetch: javascript, Python: python };

export const LANGUAGES = Object.keys(WRITERS);

/**
 * @param {string} language
 * @param {import("./request.js").Request} request
 * @param {boolean} needsKey
 * @param {string | undefined} mediaType As for resultName().
 */
export function snippet(language, request, needsKey, mediaType) {
  return WRITERS[language]({
    url: new URL(request.route, location.origin + location.pathname).href,
    route: request.route,
    parts: request.parts.map(([name, file]) => [name, file.name]),
    result: resultName(request, mediaType),
    spec: request.spec,
    needsKey,
  });
}
