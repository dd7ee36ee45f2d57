// The patterns of `fileset`. Glob libraries give meaning to more characters, such as `(`, `+` and a leading `!`.
import { readdirSync, statSync, type Stats } from "node:fs";
import { join } from "node:path/posix";

/** One level of a pattern: a name as it is, a test for names, or any number of folders. */
type Segment = string | ((name: string) => boolean) | typeof ANY_FOLDERS;

const ANY_FOLDERS = Symbol("**");
const MOST_ALTERNATIVES = 10_000;

/** An escape, a class, or a single character. */
const ELEMENT = /\\.|\[(?:\\.|[^\\\]])+\]|./gsu;

/** Spells out every `{a,b}`. Nothing where the braces do not pair up, or give too many patterns. */
function alternativesOf(pattern: string): string[][] | undefined {
  const open: { before: string[][]; options: string[][] }[] = [];
  let current: string[][] = [[]];
  for (const element of pattern.match(ELEMENT) ?? []) {
    if (element === "{") open.push({ before: current, options: [] });
    const group = "{,}".includes(element) ? open.at(-1) : undefined;
    if (!group) {
      if (element === "}") return undefined;
      for (const each of current) each.push(element);
      continue;
    }
    if (element !== "{") group.options.push(...current);
    if (group.before.length * group.options.length > MOST_ALTERNATIVES) return undefined;
    current =
      element === "}" ? open.pop()!.before.flatMap((head) => group.options.map((tail) => [...head, ...tail])) : [[]];
  }
  return open.length === 0 ? current : undefined;
}

const unescaped = (element: string): string => element.replace(/^\\/, "");

function inClass(element: string, character: string): boolean {
  const negated = "!^".includes(element[1]!);
  const code = character.codePointAt(0)!;
  const ranges = element.slice(negated ? 2 : 1, -1).matchAll(/\\?(.)(?:-\\?(.))?/gsu);
  return (
    negated !== [...ranges].some(([, low, high = low]) => low!.codePointAt(0)! <= code && code <= high!.codePointAt(0)!)
  );
}

/** Only the latest `*` is ever tried again, so no pattern takes more than quadratic time. */
function matches(elements: readonly string[], name: string): boolean {
  const characters = Array.from(name);
  let [next, afterStar, starEnd] = [0, -1, 0];
  for (let at = 0; at < characters.length;) {
    const [element = "", character = ""] = [elements[next], characters[at]];
    const fits = element.startsWith("[")
      ? inClass(element, character)
      : element === "?" || unescaped(element) === character;
    if (element === "*") [afterStar, starEnd] = [++next, at];
    else if (fits) [next, at] = [next + 1, at + 1];
    else if (afterStar >= 0) [next, at] = [afterStar, ++starEnd];
    else return false;
  }
  return elements.slice(next).every((element) => element === "*");
}

function segmentsOf(elements: readonly string[]): Segment[] {
  const levels: string[][] = [[]];
  for (const element of elements) {
    if (element === "/") levels.push([]);
    else levels.at(-1)!.push(element);
  }
  if (levels.at(-1)!.join("") === "**") levels.push(["*"]);
  return levels.map((level) => {
    if (level.join("") === "**") return ANY_FOLDERS;
    return level.some((element) => /^[*?[]/.test(element))
      ? (name) => matches(level, name)
      : level.map(unescaped).join("");
  });
}

/** Nothing where the pattern is malformed. */
export function parseGlob(pattern: string): Segment[][] | undefined {
  const alternatives = alternativesOf(pattern);
  const malformed = alternatives?.flat().some((element) => /^(?:\\|\[|\[[!^]\])$/.test(element));
  return malformed ? undefined : alternatives?.map(segmentsOf);
}

/** The plain names that a pattern starts with, and the rest of it. */
export function splitAtWildcard(segments: readonly Segment[]): { start: string[]; rest: Segment[] } {
  const start: string[] = [];
  for (const segment of segments) {
    if (typeof segment !== "string") break;
    start.push(segment);
  }
  return { start, rest: segments.slice(start.length) };
}

/** Whether a file with these names along its path would match, or a folder could hold a file that does. */
export function mayMatch([segment, ...rest]: readonly Segment[], names: readonly string[], isFolder: boolean): boolean {
  const [name, ...below] = names;
  if (segment === undefined) return name === undefined && !isFolder;
  if (name === undefined) return isFolder;
  if (segment === ANY_FOLDERS)
    return isFolder || names.some((_, skipped) => mayMatch(rest, names.slice(skipped), false));
  return (typeof segment === "string" ? segment === name : segment(name)) && mayMatch(rest, below, isFolder);
}

/** What is missing or cannot be read simply holds no match. */
function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The regular files that match below `path`. Links are followed, but `**` never enters a folder that it is inside. */
export function* filesMatching(
  path: string,
  segments: readonly Segment[],
  inside: readonly string[] = [],
): Generator<string> {
  const [segment, ...rest] = segments;
  const status = statusOf(path);
  if (segment === undefined && status?.isFile()) yield path;
  if (segment === undefined || !status?.isDirectory()) return;
  if (segment !== ANY_FOLDERS) {
    const names = typeof segment === "string" ? [segment] : namesIn(path).filter(segment);
    for (const name of names) yield* filesMatching(join(path, name), rest);
    return;
  }
  const identity = `${status.dev}:${status.ino}`;
  if (inside.includes(identity)) return;
  yield* filesMatching(path, rest);
  for (const name of namesIn(path)) yield* filesMatching(join(path, name), segments, [...inside, identity]);
}
