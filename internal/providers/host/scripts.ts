// The arguments that are text for `sh`.

export const shellScript = (script: string): string[] => ["sh", "-c", "--", script];

/** The program that a line of shell starts with, where that is plain to see. */
export function firstWord(script: string | undefined): string | undefined {
  return script === undefined ? undefined : /^\s*([\w./+-]+)(?:[\s;]|$)/.exec(script)?.[1];
}
