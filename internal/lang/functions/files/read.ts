import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Problem } from "../../../values/problem.ts";
import { LimitExceeded, spelled, tooLarge } from "../../limits.ts";
import { spend } from "../../work.ts";
import type { FunctionContext, LeftBehind } from "../context.ts";
import { badArgument, isProblem } from "../definition.ts";
import { cleanPath, expandHome } from "./paths.ts";

const STEPS_PER_FILE = 300;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT:
    "there is no such file. A relative path starts at the working folder, and a file that a resource makes cannot be read this way",
  EACCES: "permission to read it is denied",
  EISDIR: "it is a folder, not a file",
  ENOTDIR: "a part of the path is a file, not a folder",
  ELOOP: "its links lead in a circle",
};

/** The system's own message would quote the path, which may be sensitive. */
export function unreadable(error: unknown): Problem {
  const { code = "unknown error" } = error as NodeJS.ErrnoException;
  return badArgument(0, REASONS[code] ?? `it cannot be read (${code})`);
}

/** To take such a file for absent, even under `try`, would plan the end of all that is made from it. */
export function refuseIfLeftBehind({ leftBehind }: FunctionContext, ...wanted: Parameters<LeftBehind>): void {
  if (!leftBehind?.(...wanted)) return;
  throw new LimitExceeded(
    "The worker lacks a file that is looked for",
    "Outside the working folder, a worker gets only what a constant path names. Inside it, it gets no state file, no configuration of a stack outside the run, and nothing that .terraformignore leaves out.",
  );
}

/** Reads the file that a function's first argument names, unless it has more than `limit` bytes. */
export function readBytes(written: string, context: FunctionContext, limit: number): Buffer | Problem {
  const path = expandHome(written, context.home);
  if (isProblem(path)) return path;
  const absolute = resolve(context.directory, path);
  refuseIfLeftBehind(context, absolute);
  let content: Buffer;
  try {
    const status = statSync(absolute);
    if (status.size > limit) throw tooLarge(`A file is over the limit of ${spelled(limit)} bytes.`);
    const isDevice = status.isCharacterDevice() || status.isBlockDevice();
    if (isDevice && absolute !== "/dev/null") return badArgument(0, "it is a device, not a file");
    content = readFileSync(absolute);
  } catch (error) {
    if (error instanceof LimitExceeded) throw error;
    return unreadable(error);
  }
  spend(STEPS_PER_FILE);
  context.onFileRead?.(cleanPath(path), content);
  return content;
}

/** A byte order mark stays, as it does in OpenTofu. */
export function readText(written: string, context: FunctionContext, limit: number): string | Problem {
  const bytes = readBytes(written, context, limit);
  if (isProblem(bytes)) return bytes;
  return isUtf8(bytes) ? bytes.toString() : badArgument(0, "the file is not UTF-8 text; filebase64() reads any file");
}
