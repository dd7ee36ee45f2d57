import { Diagnostics, isError, type Diagnostic } from "../../internal/diagnostics/diagnostic.ts";
import type { View } from "../../internal/render/view.ts";
import type { Call, Run, RunContext, Stack } from "../../internal/stack/stack.ts";
import type { Arguments, Flags } from "./arguments.ts";
import { callFromFlags } from "./flags.ts";
import { catchSignals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export interface Command {
  /** What help says after the one-line summary. */
  readonly description?: string;
  /** Its operands as help shows them. One in brackets may be left out, and one that ends in `...` may repeat. */
  readonly operands?: readonly string[];
  /** Every command also takes `-no-color` and `-help`. */
  readonly flags: Flags;
  /** With `-json`, all that it says goes out as a stream of JSON messages. */
  readonly streams?: boolean;
  /** Comes first, even where a mistake in the command line keeps `run` from being called. */
  readonly begin?: (invocation: Invocation) => void;
  /**
   * Diagnostics that are left in the invocation are shown afterwards. Unless an exit code is returned, it is 1 after
   * an error and otherwise 0.
   */
  run(invocation: Invocation): Promise<number | void>;
}

export interface Entry {
  readonly summary: string;
  /** Each command is loaded only when it runs. */
  load(): Promise<Command>;
}

export type Commands = ReadonlyMap<string, Entry>;

/** One run of one command. */
export class Invocation {
  readonly diagnostics = new Diagnostics();
  readonly signals = catchSignals();
  #shown = 0;
  #afterwards?: () => void;

  constructor(
    readonly args: Arguments,
    readonly stack: Stack,
    readonly context: RunContext,
    readonly terminal: Terminal,
    readonly view: View,
  ) {}

  /** What the command line asks of any call on the stack. A mistake in it is reported, and the call then does nothing. */
  get call(): Call {
    const { args, signals, context, ask, view, diagnostics } = this;
    return { ...callFromFlags(args, diagnostics), ...signals, context, ask, onNotice: (text) => view.note(text) };
  }

  perform<T>(work: (run: Run) => Promise<T>): Promise<T | undefined> {
    return this.stack.perform(this.call, work);
  }

  /** Puts a question to the user. Absent under `-input=false` and `-json`. */
  get ask(): Terminal["ask"] | undefined {
    const wanted = this.args.on("input", !/^(0|false)$/.test(this.context.environment.TF_INPUT ?? ""));
    return wanted && !this.args.on("json") ? this.terminal.ask : undefined;
  }

  /** Writes a command's result, and a line end. */
  print(text: string): void {
    if (text !== "") this.terminal.out(text.endsWith("\n") ? text : `${text}\n`);
  }

  /** Shows the diagnostics that have not been shown yet. */
  showDiagnostics(): void {
    const unseen = this.diagnostics.all.slice(this.#shown);
    this.#shown += unseen.length;
    this.show(unseen);
  }

  show(diagnostics: readonly Diagnostic[]): void {
    const wanted = this.context.mask.diagnostics(diagnostics).filter(this.isWanted);
    if (wanted.length > 0)
      this.view.diagnostics(this.args.on("compact-warnings") ? wanted.map(withoutWarningDetail) : wanted);
  }

  /** False for a warning that `-deprecation` turns off. */
  readonly isWanted = ({ deprecatedIn }: Diagnostic): boolean => {
    const modules = this.args.text("deprecation") ?? "module:all";
    return !deprecatedIn || modules === "module:all" || modules === `module:${deprecatedIn}`;
  };

  /** Leaves something to be done once all has been said. */
  afterwards(action: () => void): void {
    this.#afterwards = action;
  }

  end(): void {
    this.showDiagnostics();
    this.view.close();
    this.#afterwards?.();
  }
}

function withoutWarningDetail(diagnostic: Diagnostic): Diagnostic {
  return isError(diagnostic) ? diagnostic : { severity: "warning", summary: diagnostic.summary, detail: "" };
}
