// Flags that several commands take, and what they ask of a call on the stack.
import type { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { DEFAULT_PARALLELISM, type Call } from "../../internal/stack/stack.ts";
import { secondsIn } from "../../internal/values/duration.ts";
import type { Arguments, Flags } from "./arguments.ts";

/** For one who names a file or a folder to be planned, or a variable without its flag. */
export const WHAT_IS_READ =
  "cairn reads all .tf files of the working folder. Name another with cairn -chdir=FOLDER COMMAND, and set variables with -var NAME=VALUE or -var-file=FILE.";

export const VARIABLE_FLAGS: Flags = {
  var: { value: "NAME=VALUE", help: "Set a variable of the root module. May repeat." },
  "var-file": { value: "FILE", help: "Read variables from a file. May repeat." },
};

export const STACK_SELECTION_FLAGS: Flags = {
  stack: { value: "PATTERN", help: "Take only the stacks of this name, in which * is any text. May repeat." },
  changed: { value: "GIT_REF", help: "Take only the stacks that differ from this commit, and those downstream." },
};

export const ALL_FLAGS: Flags = {
  all: { help: "Work on all the stacks under the working folder. -stack and -changed imply it." },
  ...STACK_SELECTION_FLAGS,
};

export const STACK_PARALLELISM_FLAG: Flags = {
  "stack-parallelism": { value: "N", help: "With -all, how many stacks are at work at once. The default is 8." },
};

export const TEMPORAL_FLAGS: Flags = {
  temporal: { value: "HOST:PORT", help: "The Temporal server through which workers run the stacks." },
  store: { value: "PLACE", help: "The folder or s3://BUCKET/PREFIX through which files and plans reach the workers." },
};

export const wantsWorkers = (args: Arguments): boolean => args.inOrder("temporal", "store").length > 0;

/** For a command that turns out to be about one stack. */
export function refuseWorkers(args: Arguments, diagnostics: Diagnostics): void {
  if (wantsWorkers(args))
    diagnostics.error(
      "-temporal and -store are for many stacks",
      "Add -all, -stack or -changed, or apply a plan that was made with one of them.",
    );
}

export function wantsAll(args: Arguments): boolean {
  return args.on("all") || args.inOrder("stack", "changed").length > 0;
}

export const POLICY_FLAG: Flags = {
  policy: { value: "FOLDER", help: "Add the policy blocks in this folder to those of the root module. May repeat." },
};

export const TEST_DIRECTORY_FLAG: Flags = {
  "test-directory": {
    value: "FOLDER",
    help: "Look for test files here, and in the working folder. The default is tests.",
  },
};

export const INPUT_FLAG: Flags = { input: { help: "With =false, never ask a question." } };

export const MESSAGE_FLAGS: Flags = {
  "compact-warnings": { help: "Show only the summary of each warning." },
  "consolidate-warnings": { help: "With =false, show every warning, however many are alike." },
  "consolidate-errors": { help: "Show only the first few of the errors that have one summary." },
  deprecation: {
    value: "MODULES",
    choices: ["module:all", "module:local", "module:none"],
    help: "Which modules get warnings about deprecated variables and outputs.",
  },
};

export const SENSITIVE_FLAG: Flags = { "show-sensitive": { help: "Show sensitive values in the clear." } };

export const LOCK_FLAGS: Flags = {
  lock: { help: "With =false, do not lock the state. Two runs at once can then damage it." },
  "lock-timeout": { value: "DURATION", help: "How long to wait for the lock, as in 30s or 5m." },
  // This turns off a check of the version that a cloud workspace runs, and cairn makes none.
  "ignore-remote-version": {},
};

const STATE_FLAG: Flags = { state: { value: "FILE", help: "Use this state file in place of the backend." } };

/** For any command that reads the state. */
export const READ_FLAGS: Flags = { ...STATE_FLAG, ...VARIABLE_FLAGS };

/** For any command that plans. */
export const ENGINE_FLAGS: Flags = {
  ...VARIABLE_FLAGS,
  ...INPUT_FLAG,
  ...LOCK_FLAGS,
  parallelism: {
    value: "N",
    help: `How many operations run at once. The default is ${DEFAULT_PARALLELISM}, and more reads while an API stays quick.`,
  },
  ...STATE_FLAG,
  ...MESSAGE_FLAGS,
};

export const BACKUP_FLAG: Flags = {
  backup: { value: "FILE", help: "Keep the local state as it was in this file. With =-, keep no such copy." },
};

/** For any command that plans and then writes the state. */
export const WRITING_FLAGS: Flags = {
  ...ENGINE_FLAGS,
  ...BACKUP_FLAG,
  "state-out": { value: "FILE", help: "Write the new state to this file, and leave the one that was read." },
};

/** Reports a value that its flag cannot take. */
export function callFromFlags(args: Arguments, diagnostics: Diagnostics): Call {
  const given = args.text("parallelism");
  const parallelism = given === undefined ? undefined : Number(given);
  if (parallelism !== undefined && (!Number.isInteger(parallelism) || parallelism < 1))
    diagnostics.error("Invalid -parallelism", "Give a whole number from 1 up.");
  const seconds = secondsIn(args.text("lock-timeout") || "0");
  if (seconds === undefined)
    diagnostics.error("Invalid -lock-timeout", "Write a number and a unit, as in 30s, 5m or 1h30m.");
  return {
    diagnostics,
    variables: args.inOrder("var", "var-file"),
    policyFolders: args.all("policy"),
    tests: { directory: args.text("test-directory"), filters: args.all("filter"), skip: args.on("no-tests") },
    stateFile: args.text("state"),
    stateOut: args.text("state-out"),
    backup: args.text("backup"),
    lock: args.on("lock", true),
    lockTimeoutMilliseconds: (seconds ?? 0) * 1000,
    parallelism,
  };
}
