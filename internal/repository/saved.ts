// A saved plan for many stacks: one line that names the format, then gzipped JSON. That holds each stack's own plan
// file, so each is encrypted as its stack says. Only names, folders and digests stand outside those.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import { decodePlan, MAX_CONTENT_BYTES, STACKS_MAGIC, writePlanBytes } from "../plan/plan-file.ts";
import type { Plan } from "../plan/plan.ts";
import type { PlannedStack, StackPlan, StacksPlan } from "../plan/stacks-plan.ts";
import type { LinkedStack } from "../plan/stacks.ts";
import { encryptionOf } from "../stack/encryption/current.ts";
import { readBytes } from "../stack/files.ts";
import { sealPlan } from "../stack/saved-plans.ts";
import { readDeclarations } from "./declarations.ts";
import { withStack, type Checkout, type CommonCall } from "./open.ts";

const FORMAT_VERSION = 1;
const HEADER = new RegExp(`^${STACKS_MAGIC}(\\d+) [\\w.+-]+\n`);

type SavedStack = Exclude<StackPlan, PlannedStack> | (Omit<PlannedStack, "plan"> & { readonly plan: string });

/** One stack's plan as its own plan file. Nothing after an error. */
function sealStackPlan(
  checkout: Checkout,
  stack: LinkedStack,
  plan: Plan,
  common: CommonCall,
): Promise<Buffer | undefined> {
  return withStack(checkout, stack, common, (opened) =>
    opened.stack.perform(opened.call, (run) => sealPlan(run, plan)),
  );
}

/** `name` is what messages call the bytes. */
function openStackPlan(
  checkout: Checkout,
  stack: LinkedStack,
  { name, bytes }: { readonly name: string; readonly bytes: Buffer },
  common: CommonCall,
): Promise<Plan | undefined> {
  return withStack(checkout, stack, common, (opened) =>
    opened.stack.perform(opened.call, async (run) => {
      const encryption = await encryptionOf(run);
      const plan = encryption && (await decodePlan(bytes, encryption.plan));
      return typeof plan === "string" ? run.diagnostics.error("Cannot use the plan file", `${name} ${plan}`) : plan;
    }),
  );
}

export async function saveStacksPlan(
  checkout: Checkout,
  path: string,
  { mode, stacks }: StacksPlan,
  call: CommonCall,
): Promise<boolean> {
  const saved: SavedStack[] = [];
  for (const each of stacks) {
    // These two may hold secrets. A stack's plan has what it needs of them.
    const stack = { ...each.stack, variables: undefined, backendConfig: undefined };
    if (each.status !== "planned") saved.push({ ...each, stack });
    else {
      const bytes = await sealStackPlan(checkout, each.stack, each.plan, call);
      if (!bytes) return false;
      saved.push({ ...each, stack, plan: bytes.toString("base64") });
    }
  }
  const header = Buffer.from(`${STACKS_MAGIC}${FORMAT_VERSION} ${CAIRN_VERSION}\n`);
  const bytes = Buffer.concat([header, gzipSync(JSON.stringify({ mode, stacks: saved }))]);
  return writePlanBytes(checkout.directory, path, bytes, call.diagnostics);
}

export async function openStacksPlan(
  checkout: Checkout,
  path: string,
  call: CommonCall,
): Promise<StacksPlan | undefined> {
  const bytes = readBytes(checkout.directory, path, call.diagnostics);
  const saved = bytes && unpack(bytes);
  if (typeof saved !== "object")
    return saved ? call.diagnostics.error("Cannot use the plan file", `${path} ${saved}`) : undefined;
  const lost = saved.stacks.find(({ stack }) => !existsSync(join(checkout.directory, stack.directory)))?.stack;
  if (lost) {
    const detail = `${path} has the stack ${lost.name}, and there is no folder ${lost.directory} here. Use it in the folder where it was made.`;
    return call.diagnostics.error("Cannot use the plan file", detail);
  }
  // As for one stack, the keys come from the folder as it is now, and a variable may hold the passphrase.
  const declared = readDeclarations(checkout, new Diagnostics())?.stacks ?? [];
  const present = new Map(declared.map(({ definition }) => [definition.name, definition]));
  const stacks: StackPlan[] = [];
  for (const each of saved.stacks) {
    const stack = { ...each.stack, variables: present.get(each.stack.name)?.variables };
    if (each.status !== "planned") stacks.push({ ...each, stack });
    else {
      const plan = await openStackPlan(checkout, stack, { name: path, bytes: Buffer.from(each.plan, "base64") }, call);
      if (!plan) return undefined;
      stacks.push({ ...each, stack, plan });
    }
  }
  return { mode: saved.mode, stacks };
}

/** The content, or the rest of a sentence about why there is none. */
function unpack(bytes: Buffer): { mode: Plan["mode"]; stacks: SavedStack[] } | string {
  const again = 'Make a new one with "cairn plan -all -out=FILE".';
  const [header, format] = HEADER.exec(bytes.subarray(0, 128).toString("latin1")) ?? [];
  if (header === undefined) return `is not a plan of several stacks. ${again}`;
  if (Number(format) > FORMAT_VERSION)
    return `has format version ${format}, which is newer than the version ${FORMAT_VERSION} that this cairn reads.`;
  try {
    const content = gunzipSync(bytes.subarray(header.length), { maxOutputLength: MAX_CONTENT_BYTES });
    return JSON.parse(content.toString()) as ReturnType<typeof unpack>;
  } catch {
    return `is cut off or damaged. ${again}`;
  }
}
