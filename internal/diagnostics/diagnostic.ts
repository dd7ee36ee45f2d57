import { posix } from "node:path";
import { fileAndLine, RenamedFile, type Range } from "./source.ts";

/** Replaces the text of `range`. */
export interface Edit {
  readonly range: Range;
  readonly text: string;
}

/** A user's mistake, or a warning. Its text quotes no marked value, and is searched for secrets before it is shown. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly range?: Range;
  /** The resource instance that it is about. */
  readonly address?: string;
  /** In a run of many stacks, the one that it is about. */
  readonly stack?: string;
  /** Where it warns of a module's deprecated variable or output: whether a relative path leads to that module. */
  readonly deprecatedIn?: "local" | "remote";
  /** What code scanning files it under, where its summary does not tell. */
  readonly rule?: string;
  /** What its expression read: each part as it is written, and its value as it is shown. */
  readonly values?: readonly { readonly expression: string; readonly value: string }[];
  /** Edits that mend the mistake without changing what the author meant. */
  readonly fix?: readonly Edit[];
}

/** Collects diagnostics in order, and keeps one of each: every instance of a block may repeat a mistake. */
export class Diagnostics {
  /** Each step of each instance has its own list, and nearly all stay empty. */
  #all: Map<string, Diagnostic> | undefined;
  #errorsSeen = 0;

  get all(): Diagnostic[] {
    return this.#all ? [...this.#all.values()] : [];
  }

  get hasErrors(): boolean {
    return this.#errorsSeen > 0;
  }

  /** Grows with every error added, repeats included, so a step can tell whether it failed. */
  get errorsSeen(): number {
    return this.#errorsSeen;
  }

  add(diagnostic: Diagnostic): void {
    const { severity, summary, detail, range, address, stack } = diagnostic;
    if (severity === "error") this.#errorsSeen++;
    const key = JSON.stringify([severity, summary, detail, range?.file.name, range?.start, address, stack]);
    this.#all ??= new Map();
    if (!this.#all.has(key)) this.#all.set(key, diagnostic);
  }

  addAll(diagnostics: Iterable<Diagnostic>): void {
    for (const diagnostic of diagnostics) this.add(diagnostic);
  }

  /** Gives a function that takes back all that is added from now on. */
  checkpoint(): () => void {
    const [size, errorsSeen] = [this.#all?.size ?? 0, this.#errorsSeen];
    return () => {
      for (const key of [...(this.#all?.keys() ?? [])].slice(size)) this.#all?.delete(key);
      this.#errorsSeen = errorsSeen;
    };
  }

  /** Returns nothing, so that a function can report and give up in one statement. */
  error(summary: string, detail: string, range?: Range): undefined {
    this.add({ severity: "error", summary, detail, range });
  }

  warn(summary: string, detail: string, range?: Range): void {
    this.add({ severity: "warning", summary, detail, range });
  }
}

export function isError({ severity }: Pick<Diagnostic, "severity">): boolean {
  return severity === "error";
}

/** As it is told at the top of a repository, from where its file has another path. */
export function inStack(diagnostic: Diagnostic, { name, directory }: { name: string; directory: string }): Diagnostic {
  const { range } = diagnostic;
  const isOwn = range && !posix.isAbsolute(range.file.name) && range.file.name !== "cairn.hcl";
  const file = isOwn && new RenamedFile(posix.join(directory, range.file.name), range.file);
  return { ...diagnostic, stack: name, range: file ? { ...range, file } : range, fix: undefined };
}

/** For a file that may hold secrets: the mistake is reported by its line number, and the line is not shown. */
export function withoutLine({ severity, summary, detail, range }: Diagnostic): Diagnostic {
  return { severity, summary: range ? `${summary} at ${fileAndLine(range)}` : summary, detail };
}

/** What a caught exception says, for the detail of a diagnostic. */
export function causeOf(error: unknown): string {
  // Where a host has several addresses, each fails on its own.
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The edits must all be for this text, and must not overlap. Their order does not matter. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = "";
  let copied = 0;
  for (const edit of edits.toSorted((a, b) => a.range.start - b.range.start || a.range.end - b.range.end)) {
    result += text.slice(copied, edit.range.start) + edit.text;
    copied = edit.range.end;
  }
  return result + text.slice(copied);
}

/** The edits of as many fixes as go together. A fix is taken whole or not at all, and the earlier one wins. */
export function withoutOverlaps(fixes: readonly (readonly Edit[])[]): Edit[] {
  const taken = new Map<string, Uint8Array>();
  // An insertion claims the character after it, so that two at one place clash.
  const claim = ({ file, start, end }: Range): Uint8Array => {
    if (!taken.has(file.name)) taken.set(file.name, new Uint8Array(file.text.length + 1));
    return taken.get(file.name)!.subarray(start, Math.max(end, start + 1));
  };
  return fixes.flatMap((fix) => {
    const claims = fix.map(({ range }) => claim(range));
    if (claims.some((characters) => characters.includes(1))) return [];
    for (const characters of claims) characters.fill(1);
    return fix;
  });
}
