// Flags that several commands take, and how to read them.
import type { LockOptions } from "../../internal/state/backend.ts";
import type { VariableFlag } from "../../internal/workspace/variables.ts";
import type { Flags } from "./arguments.ts";
import type { Invocation } from "./command.ts";

export const VARIABLE_FLAGS: Flags = {
  var: { value: "NAME=VALUE", help: "Set a variable of the root module. May repeat." },
  "var-file": { value: "FILE", help: "Read variables from a file. May repeat." },
};

export function variableFlags({ args }: Invocation): VariableFlag[] {
  return args.inOrder("var", "var-file");
}

export const INPUT_FLAG: Flags = { input: { help: "With =false, never ask a question." } };

export const WARNINGS_FLAG: Flags = { "compact-warnings": { help: "Show only the summary of each warning." } };

export const LOCK_FLAGS: Flags = {
  lock: { help: "With =false, do not lock the state. Two runs at once can then damage it." },
  "lock-timeout": { value: "DURATION", help: "How long to wait for the lock, as in 30s or 5m." },
};

const MILLISECONDS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** Reports a `-lock-timeout` that is no duration. */
export function lockOptions({ args, diagnostics }: Invocation, operation: string): LockOptions {
  const text = args.text("lock-timeout") ?? "0";
  if (text !== "0" && text.replace(DURATION_PART, "") !== "") {
    diagnostics.error("Invalid -lock-timeout", "Write a number and a unit, as in 30s, 5m or 1h30m.");
  }
  const parts = Array.from(text.matchAll(DURATION_PART), ([, amount, unit]) => Number(amount) * MILLISECONDS[unit!]!);
  return { lock: args.on("lock", true), timeoutMilliseconds: parts.reduce((sum, part) => sum + part, 0), operation };
}
