// A saved plan: one line that names the format and its writer, then gzipped JSON, whose checksum shows any damage.
// In an encrypted one, the line is followed by that content as the codec gives it.
import { lstatSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { constants, gunzipSync, gzipSync } from "node:zlib";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import { NO_KEY, Undecodable, type Codec } from "../platform/codec.ts";
import { OWNER_ONLY, replaceFile } from "../platform/files/durable.ts";
import { causeIn, pathIn } from "../platform/files/relative.ts";
import { loadPlan, storePlan, type StoredPlan } from "./plan-file-content.ts";
import type { Plan } from "./plan.ts";

/** Version 1 lacks only fields that may be absent, so one reader serves both. */
const PLAN_FILE_VERSION = 2;

const MAGIC = "cairn-plan ";
export const STACKS_MAGIC = "cairn-stacks-plan ";
const HEADER = new RegExp(`^${MAGIC}(\\d+) [\\w.+-]+\n`);

/** OpenTofu and Terraform save a plan as a zip file. */
const ZIP_MAGIC = "PK\x03\x04";

/** OpenTofu's encrypted plan is JSON, and unlike its encrypted state has no serial in front. */
const ENCRYPTED_ZIP_MAGIC = '{"meta":';

/** Just under the longest string that Node can hold. */
export const MAX_CONTENT_BYTES = 500 * 2 ** 20;

const opening = (bytes: Uint8Array): string => Buffer.from(bytes.subarray(0, 128)).toString("latin1");

/** True for another tool's plan too, so that `readPlanFile` gets to say whose it is. */
export function looksLikePlanFile(bytes: Uint8Array): boolean {
  return [MAGIC, STACKS_MAGIC, ZIP_MAGIC, ENCRYPTED_ZIP_MAGIC].some((magic) => opening(bytes).startsWith(magic));
}

export function looksLikeStacksPlan(bytes: Uint8Array): boolean {
  return opening(bytes).startsWith(STACKS_MAGIC);
}

/** Rejects if the codec does. */
export async function encodePlan(plan: Plan, codec?: Codec): Promise<Buffer> {
  const packed = gzipSync(JSON.stringify(storePlan(plan)), { level: constants.Z_BEST_SPEED });
  const content = (await codec?.encode(packed)) ?? packed;
  return Buffer.concat([Buffer.from(`${MAGIC}${PLAN_FILE_VERSION} ${CAIRN_VERSION}\n`), content]);
}

export async function writePlanBytes(
  directory: string,
  path: string,
  content: Buffer | Promise<Buffer>,
  diagnostics: Diagnostics,
): Promise<boolean> {
  const file = pathIn(directory, path);
  try {
    const bytes = await content;
    // A rename would replace a link, a pipe or /dev/null itself.
    if (lstatSync(file, { throwIfNoEntry: false })?.isFile() ?? true) replaceFile(file, bytes);
    else writeFileSync(file, bytes, { mode: OWNER_ONLY });
    return true;
  } catch (error) {
    diagnostics.error(`Cannot write the plan to ${path}`, causeIn(directory, path, error));
    return false;
  }
}

export async function readPlanFile(
  directory: string,
  path: string,
  diagnostics: Diagnostics,
  codec?: Codec,
): Promise<Plan | undefined> {
  const plan = await readFile(pathIn(directory, path)).then(
    (bytes) => decodePlan(bytes, codec),
    (error: unknown) => `cannot be read: ${causeIn(directory, path, error)}.`,
  );
  if (typeof plan !== "string") return plan;
  diagnostics.error("Cannot use the plan file", `${path} ${plan}`);
  return undefined;
}

/** The plan, or the rest of a sentence about why there is none. */
export async function decodePlan(bytes: Buffer, codec: Codec | undefined): Promise<Plan | string> {
  const again = 'Make a new one with "cairn plan -out=FILE".';
  const damaged = `is cut off or damaged. ${again}`;
  if (opening(bytes).startsWith(ZIP_MAGIC))
    return `is a zip file, as the plans of OpenTofu and Terraform are. ${again}`;
  if (opening(bytes).startsWith(ENCRYPTED_ZIP_MAGIC)) return `is an encrypted plan of OpenTofu. ${again}`;
  if (looksLikeStacksPlan(bytes)) return "is a plan of several stacks, which only show, review and apply take.";
  if (!looksLikePlanFile(bytes)) return `is not a plan file. ${again}`;
  const [header, format] = HEADER.exec(opening(bytes)) ?? [];
  if (header === undefined) return damaged;
  if (Number(format) > PLAN_FILE_VERSION) {
    return `has format version ${format}, which is newer than the version ${PLAN_FILE_VERSION} that this cairn reads.`;
  }
  if (Number(format) < 1) return damaged;
  try {
    const stored = bytes.subarray(header.length);
    if (!codec && opening(stored).startsWith("{")) throw new Undecodable(NO_KEY);
    const content = gunzipSync((await codec?.decode(stored))?.content ?? stored, {
      maxOutputLength: MAX_CONTENT_BYTES,
    });
    return loadPlan(JSON.parse(content.toString()) as StoredPlan);
  } catch (error) {
    return error instanceof Undecodable ? `cannot be read. ${error.message}.` : damaged;
  }
}
