import { statSync } from "node:fs";
import { relative, resolve } from "node:path/posix";
import type { Problem } from "../../../values/problem.ts";
import { setValue } from "../../../values/set.ts";
import { BOOL, setOf, STRING } from "../../../values/type.ts";
import { stringValue, type Value } from "../../../values/value.ts";
import { LARGEST_HASHED_FILE, LONGEST_TEXT } from "../../limits.ts";
import type { FunctionContext } from "../context.ts";
import { DIGESTS } from "../crypto.ts";
import { badArgument, define, isProblem, text, textFunction, type Definition, type Family } from "../definition.ts";
import { encodeBase64 } from "../encodings/bytes.ts";
import { filesMatching, mayMatch, parseGlob, splitAtWildcard } from "./glob.ts";
import { cleanPath, expandHome } from "./paths.ts";
import { readBytes, readText, refuseIfLeftBehind, unreadable } from "./read.ts";

function ofContent(limit: number, compute: (content: Buffer) => string | Problem): Definition {
  return textFunction("path", (path, { context }) => {
    const content = readBytes(path, context, limit);
    return isProblem(content) ? content : compute(content);
  });
}

function exists(written: string, context: FunctionContext): boolean | Problem {
  const path = expandHome(written, context.home);
  if (isProblem(path)) return path;
  const absolute = resolve(context.directory, path);
  refuseIfLeftBehind(context, absolute);
  try {
    const status = statSync(absolute);
    return (
      status.isFile() ||
      badArgument(0, `it is ${status.isDirectory() ? "a folder" : "a special file"}, not a regular file`)
    );
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOENT" && unreadable(error);
  }
}

function fileSet(folder: string, pattern: string, context: FunctionContext): Value | Problem {
  const alternatives = parseGlob(cleanPath(`./${pattern}`));
  if (!alternatives) return badArgument(1, "its brackets or braces do not pair up, or give too many alternatives");
  for (const { start, rest } of alternatives.map(splitAtWildcard))
    refuseIfLeftBehind(context, resolve(folder, ...start), (below, isFolder) =>
      mayMatch(rest, below.split("/"), isFolder),
    );
  const found = alternatives.flatMap((segments) => [...filesMatching(folder, segments)]);
  return setValue(
    STRING,
    found.map((path) => stringValue(relative(folder, path))),
  );
}

export const FILES: Family = {
  ...Object.fromEntries(DIGESTS.map(([name, hash]) => [`file${name}`, ofContent(LARGEST_HASHED_FILE, hash)])),
  file: textFunction("path", (path, { context }) => readText(path, context, LONGEST_TEXT)),
  filebase64: ofContent(LONGEST_TEXT, encodeBase64),
  fileexists: define({
    params: [text("path")],
    returns: BOOL,
    run: ([path], { context }) => exists(path, context),
  }),
  fileset: define({
    params: [text("path"), text("pattern")],
    returns: setOf(STRING),
    run: ([path, pattern], { context }) => fileSet(resolve(context.directory, path), pattern, context),
  }),
};
