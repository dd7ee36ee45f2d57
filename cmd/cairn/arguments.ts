import { parseArgs } from "node:util";
import type { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { nearestName } from "../../internal/diagnostics/suggest.ts";

export interface Flag {
  /** What help calls its value, as in `FILE`. A flag without one is a switch, which also takes `=true` and `=false`. */
  readonly value?: string;
  /** The only values that it takes. */
  readonly choices?: readonly string[];
  /** Absent for a flag that help leaves out. */
  readonly help?: string;
  /** Why cairn refuses this flag of OpenTofu's. */
  readonly unsupported?: string;
}

export type Flags = Readonly<Record<string, Flag>>;

export interface Given {
  readonly name: string;
  readonly value: string;
}

const TRUE = /^(1|t|true)$/i;
const FALSE = /^(0|f|false)$/i;

/** A command's flags and operands. Where a flag repeats, the last one counts. */
export class Arguments {
  constructor(
    private readonly given: readonly Given[],
    readonly operands: readonly string[],
  ) {}

  /** The first operand, for a command that requires one. */
  get operand(): string {
    return this.operands[0] ?? "";
  }

  /** Every use of these flags, in the order given. */
  inOrder(...names: string[]): Given[] {
    return this.given.filter(({ name }) => names.includes(name));
  }

  all(name: string): string[] {
    return this.inOrder(name).map(({ value }) => value);
  }

  text(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  on(name: string, otherwise = false): boolean {
    const value = this.text(name);
    return value === undefined ? otherwise : TRUE.test(value);
  }
}

/** Flags take one dash or two. Mistakes are reported, and what could be read is returned. */
export function parseArguments(
  words: readonly string[],
  flags: Flags,
  command: string,
  diagnostics: Diagnostics,
): Arguments {
  const options = Object.fromEntries(
    Object.entries(flags).map(([name, { value }]) => [name, { type: value ? "string" : "boolean" } as const]),
  );
  const args = words.map((word) => word.replace(/^-(?=[a-z])/i, "--"));
  const given: Given[] = [];
  const operands: string[] = [];
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") operands.push(words[token.index]!);
    if (token.kind !== "option") continue;
    const value = token.inlineValue === false ? words[token.index + 1] : token.value;
    const mistake = mistakeIn(token.name, value, flags, command);
    if (mistake) diagnostics.error(mistake, `See "cairn ${command} -help".`);
    else given.push({ name: token.name, value: value ?? "true" });
  }
  return new Arguments(given, operands);
}

function mistakeIn(name: string, value: string | undefined, flags: Flags, command: string): string | undefined {
  const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
  if (!flag) {
    if (name === "chdir") return `-chdir goes before the command: cairn -chdir=FOLDER ${command}`;
    if (name === "json-into") return "-json-into is not supported: give -json, and send the output to a file.";
    const nearest = meantBy(name, Object.keys(flags));
    return `cairn ${command} has no flag -${name}${nearest ? `. Did you mean -${nearest}?` : ""}`;
  }
  if (flag.unsupported) return `-${name} is not supported: ${flag.unsupported}`;
  if (!flag.value)
    return value === undefined || TRUE.test(value) || FALSE.test(value) ? undefined : `-${name} takes true or false`;
  if (value === undefined) return `-${name} needs a value, as in -${name}=${flag.value}`;
  return !flag.choices || flag.choices.includes(value)
    ? undefined
    : `-${name} takes one of: ${flag.choices.join(", ")}`;
}

/** The command or flag that was misspelt, or of which only a part was typed. */
export function meantBy(typed: string, names: readonly string[]): string | undefined {
  const holds = (name: string): boolean =>
    name.split(/[ -]/).includes(typed) || (typed.length > 2 && name.startsWith(typed));
  return names.find(holds) ?? nearestName(typed, names);
}

/** The flags that help and completion offer. */
export function listedFlags(flags: Flags): [string, Flag][] {
  const all: [string, Flag][] = [...Object.entries(flags), ["no-color", { help: "Write no colour codes." }]];
  return all.filter(([, { help }]) => help !== undefined);
}
