import { getSystemErrorMap } from "node:util";

/** Something went wrong on a machine. It ends one operation, and reaches the user as a message. */
export class Failure extends Error {
  /** What a command printed. It is kept apart from the detail, since it may hold secrets. */
  output = "";

  constructor(
    readonly summary: string,
    readonly detail: string,
    /** The name of the caller's input that is at fault. */
    readonly argument?: string,
  ) {
    super(`${summary}: ${detail}`);
  }

  withOutput(output: string): this {
    this.output = output.trimEnd();
    return this;
  }
}

const BEFORE_OUTPUT = " Its output:\n";

/** A sentence about a command, followed by what it printed. */
export function quoteOutput(sentence: string, output = ""): string {
  return output === "" ? sentence : sentence + BEFORE_OUTPUT + output;
}

/** Undoes `quoteOutput`. */
export function outputIn(text: string): string | undefined {
  const at = text.indexOf(BEFORE_OUTPUT);
  return at < 0 ? undefined : text.slice(at + BEFORE_OUTPUT.length);
}

/** The system's own words for an error of Node's, as in `permission denied`. */
export function systemWordsFor(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return (errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]) ?? message;
}

export function fileFailure(verb: string, path: string, cause: string): Failure {
  return new Failure(`Cannot ${verb} ${path}`, `The system says: ${cause}.`);
}
