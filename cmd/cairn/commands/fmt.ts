import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, normalize } from "node:path";
import { buffer } from "node:stream/consumers";
import { structuredPatch } from "diff";
import { compareStrings } from "../../../internal/addresses/order.ts";
import { causeIn, pathIn } from "../../../internal/platform/files/relative.ts";
import { formatFile } from "../../../internal/syntax/format/format.ts";
import { readSource } from "../../../internal/syntax/read.ts";
import type { Command, Invocation } from "../command.ts";

const EXTENSIONS = [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl"];
const STANDARD_INPUT = "-";

/** As OpenTofu has them, for the scripts that tell them apart. */
const EXIT = { failed: 2, unformatted: 3 } as const;

export const fmt: Command = {
  description: 'Each target is a file, a folder, or "-" for standard input. Without one, it is the working folder.',
  operands: ["[TARGET...]"],
  flags: {
    check: { help: "Change nothing, and exit with 3 if a file needs formatting." },
    diff: { help: "Show the changes." },
    list: { help: "With =false, do not name the files that need formatting." },
    recursive: { help: "Go into subfolders too." },
    write: { help: "With =false, leave the files as they are. With -list=false too, print them formatted." },
  },
  async run(invocation) {
    const { args, diagnostics } = invocation;
    const run = new Formatting(invocation);
    for (const target of args.operands.length > 0 ? args.operands : ["."]) {
      if (target === STANDARD_INPUT) run.input(await buffer(process.stdin));
      else run.target(normalize(target));
    }
    return diagnostics.hasErrors ? EXIT.failed : run.foundChanges && args.on("check") ? EXIT.unformatted : 0;
  },
};

const isNative = (name: string): boolean => EXTENSIONS.some((extension) => name.endsWith(extension));

/** Hidden files, and what editors leave behind. */
const isIgnored = (name: string): boolean => /^\.|~$|^#.*#$/.test(name);

class Formatting {
  foundChanges = false;

  constructor(private readonly invocation: Invocation) {}

  target(path: string): void {
    this.#guarded(path, () => {
      if (statSync(this.#whole(path)).isDirectory()) this.#folder(path);
      else if (isNative(path)) this.#file(path);
      else
        this.invocation.diagnostics.error(
          `Cannot format ${path}`,
          `fmt takes files that end in ${EXTENSIONS.join(", ")}.`,
        );
    });
  }

  input(bytes: Buffer): void {
    const { args, diagnostics, terminal } = this.invocation;
    if (args.on("write"))
      return diagnostics.error("-write needs a file", "Standard input is formatted to standard output.");
    const formatted = this.#format("<stdin>", bytes);
    if (formatted === undefined) return;
    if (args.on("diff")) terminal.out(unifiedDiff("<stdin>", bytes.toString(), formatted));
    else if (!args.on("check")) terminal.out(formatted);
  }

  #folder(folder: string): void {
    const entries = readdirSync(this.#whole(folder), { withFileTypes: true }).filter(({ name }) => !isIgnored(name));
    for (const entry of entries.sort((a, b) => compareStrings(a.name, b.name))) {
      const path = join(folder, entry.name);
      const wanted = entry.isDirectory() ? this.invocation.args.on("recursive") : isNative(entry.name);
      if (wanted) this.#guarded(path, () => (entry.isDirectory() ? this.#folder(path) : this.#file(path)));
    }
  }

  #file(path: string): void {
    const { args, terminal } = this.invocation;
    const bytes = readFileSync(this.#whole(path));
    const formatted = this.#format(path, bytes);
    if (formatted === undefined) return;
    const isOnlyPrinted = !args.on("write", true) && !args.on("list", true) && !args.on("diff") && !args.on("check");
    if (isOnlyPrinted) return terminal.out(formatted);
    if (formatted === bytes.toString()) return;
    if (args.on("list", true)) this.invocation.print(path);
    if (args.on("diff")) terminal.out(unifiedDiff(path, bytes.toString(), formatted));
    // In place, so that the file keeps its owner, mode and links.
    if (args.on("write", true) && !args.on("check")) writeFileSync(this.#whole(path), formatted);
  }

  #format(name: string, bytes: Buffer): string | undefined {
    const { diagnostics } = this.invocation;
    const file = readSource(name, bytes, diagnostics);
    const formatted = file && formatFile(file, diagnostics);
    this.foundChanges ||= formatted !== undefined && formatted !== bytes.toString();
    return formatted;
  }

  #whole(path: string): string {
    return pathIn(this.invocation.context.directory, path);
  }

  /** One file that cannot be read or written does not stop the others. */
  #guarded(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
      const { context, diagnostics } = this.invocation;
      diagnostics.error(`Cannot format ${path}`, `${causeIn(context.directory, path, error)}.`);
    }
  }
}

function unifiedDiff(path: string, before: string, after: string): string {
  const { hunks } = structuredPatch(path, path, before, after, "", "", { context: 3 });
  const extent = (start: number, count: number): string =>
    count === 1 ? `${start}` : `${count === 0 ? start - 1 : start},${count}`;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${extent(hunk.oldStart, hunk.oldLines)} +${extent(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  return lines.length === 0 ? "" : [`--- old/${path}`, `+++ new/${path}`, ...lines, ""].join("\n");
}
