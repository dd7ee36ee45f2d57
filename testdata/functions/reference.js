// Asks OpenTofu for the values of many expressions at once. Only its plan file holds all that there is to compare:
// the types of unknown values, and what is certain about them.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { decode, ExtData } from "@msgpack/msgpack";
import yauzl from "yauzl";
import { peerProgram } from "../harness.js";
import { REFUSED, spellType, spellUnknown, UNKNOWNS, WORKING_FOLDER } from "./cases.js";

const eachUnknown = (spell) => Object.keys(UNKNOWNS).map(spell).join(", ");

const PRELUDE = `
variable "ephemeral" {
  default   = "brief"
  ephemeral = true
}
variable "once" {
  default = [0]
}
resource "terraform_data" "unknown" {
  input = { ${eachUnknown((name) => `${name} = ${UNKNOWNS[name]}`)} }
}
locals {
  unknown = { ${eachUnknown((name) => `${name} = terraform_data.unknown.output.${name}`)} }
}
resource "terraform_data" "answers" {
  input = {
`;
const FIRST_LINE = PRELUDE.split("\n").length;

/** A plan first validates, with no type for any unknown value. Variables are unknown then, so the loop is skipped. */
const duringPlan = (expression) => `[for _ in var.once : (${expression})][0]`;

/** Where OpenTofu crashes, or cannot store the value, as with infinity. */
export const NO_ANSWER = "no answer";

/** The time that OpenTofu takes to report errors grows with the square of their number. */
const LARGEST_BATCH = 500;

/** An answer for each expression, as `cases.js` spells them. */
export async function askOpenTofu(expressions) {
  const answers = expressions.length <= LARGEST_BATCH && (await planTogether(expressions));
  if (answers) return answers;
  if (expressions.length === 1) return [NO_ANSWER];
  const half = expressions.length >> 1;
  return [...(await askOpenTofu(expressions.slice(0, half))), ...(await askOpenTofu(expressions.slice(half)))];
}

/** Nothing where the plan fails without blaming a line. */
async function planTogether(expressions) {
  const folder = mkdtempSync(join(tmpdir(), "cairn-test-"));
  const env = { ...process.env, CHECKPOINT_DISABLE: "1", TF_CLI_CONFIG_FILE: "" };
  const tofu = (...args) =>
    spawnSync(peerProgram("tofu"), args, {
      cwd: folder,
      env,
      maxBuffer: 2 ** 30,
      timeout: 60_000,
      killSignal: "SIGKILL",
    });
  try {
    cpSync(WORKING_FOLDER, folder, { recursive: true });
    const refused = new Set();
    for (;;) {
      const lines = expressions.map((expression, at) => (refused.has(at) ? "" : `e${at} = ${duringPlan(expression)}`));
      writeFileSync(join(folder, "main.tf"), `${PRELUDE}${lines.join("\n")}\n}\n}\n`);
      const { status, stdout, error } = tofu("plan", "-json", "-out=plan");
      if (error) throw error;
      if (status === 0) break;
      const before = refused.size;
      for (const { diagnostic } of String(stdout).split("\n").filter(Boolean).map(JSON.parse)) {
        const at = diagnostic?.range?.start.line - FIRST_LINE;
        if (diagnostic?.severity !== "error" || diagnostic.range?.filename !== "main.tf" || !(at in lines)) continue;
        refused.add(at);
      }
      if (refused.size === before) return undefined;
    }
    const shown = JSON.parse(tofu("show", "-json", "plan").stdout).resource_changes.find((it) => it.name === "answers");
    const [typeText, values] = await plannedAnswers(join(folder, "plan"));
    const [, types] = JSON.parse(Buffer.from(typeText));
    return expressions.map((_, at) => {
      if (refused.has(at)) return REFUSED;
      const [value, type, sensitive] = [values, types, shown.change.after_sensitive.input].map((all) => all[`e${at}`]);
      return `${spell(value, type, sensitive)} : ${spellType(type)}`;
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The fields of a protocol buffer that have one number. */
function fields(bytes, wanted) {
  const found = [];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len;) {
    const [number, wireType] = reader.tag();
    if (number === wanted) found.push(reader.bytes());
    else reader.skip(wireType);
  }
  return found;
}

/** From the plan to its resource changes, their change, its values, and their msgpack form. */
const PLANNED_VALUES = [3, 9, 2, 1];

/** The library refuses the key `__proto__`, so every key gets a dot before it. */
const keyDecoder = {
  canBeCached: () => true,
  decode: (bytes, start, length) => `.${Buffer.from(bytes.subarray(start, start + length)).toString()}`,
};

function withoutDots(tree) {
  if (Array.isArray(tree)) return tree.map(withoutDots);
  if (tree?.constructor !== Object) return tree;
  return Object.fromEntries(Object.entries(tree).map(([key, item]) => [key.slice(1), withoutDots(item)]));
}

async function plannedAnswers(path) {
  const zip = await promisify(yauzl.fromBuffer)(readFileSync(path));
  const entry = await new Promise((resolve) => zip.on("entry", (it) => it.fileName === "tfplan" && resolve(it)));
  const plan = await buffer(await promisify(zip.openReadStream.bind(zip))(entry));
  return PLANNED_VALUES.reduce((all, number) => all.flatMap((bytes) => fields(bytes, number)), [plan])
    .map((bytes) => withoutDots(decode(bytes, { useBigInt64: true, keyDecoder })))
    .map((planned) => (Array.isArray(planned) ? planned[1] : planned).input)
    .find(([, values]) => !("string" in values));
}

function spell(value, type, sensitive) {
  if (sensitive === true) return `sensitive(${spell(value, type)})`;
  if (value === null) return "null";
  if (value instanceof ExtData) {
    const {
      1: isNull,
      2: prefix,
      3: lower,
      4: upper,
      5: minLength,
      6: maxLength,
    } = value.type ? decode(value.data, { useBigInt64: true }) : {};
    return spellUnknown({ notNull: isNull === false, prefix, lower, upper, minLength, maxLength });
  }
  if (type === "number") return String(value);
  if (typeof type === "string") return JSON.stringify(value);
  const [kind, inner] = type;
  const child = (at) => spell(value[at], kind === "tuple" || kind === "object" ? inner[at] : inner, sensitive?.[at]);
  if (Array.isArray(value)) return `[${value.map((_, at) => child(at)).join(", ")}]`;
  const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${JSON.stringify(key)} = ${child(key)}`).join(", ")}}`;
}
