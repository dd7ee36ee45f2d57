import { resolve } from "node:path";
import { printable } from "../../../internal/diagnostics/safe-text.ts";
import { DEFAULT_STACK_PARALLELISM } from "../../../internal/repository/runner.ts";
import { DEFAULT_QUEUE } from "../../../internal/workers/history.ts";
import { serve } from "../../../internal/workers/worker.ts";
import type { Command } from "../command.ts";
import { TEMPORAL_FLAGS } from "../flags.ts";
import { stackParallelismOf } from "../stacks.ts";
import { temporalOf } from "../temporal.ts";

export const worker: Command = {
  description: "It uses its own environment, credentials and CLI configuration, and runs until it is interrupted.",
  flags: {
    ...TEMPORAL_FLAGS,
    queue: {
      value: "NAME",
      help: `Take the stacks that have this queue in cairn.hcl. The default is ${DEFAULT_QUEUE}.`,
    },
    "plugin-dir": { value: "FOLDER", help: "Take providers only from this folder. May repeat." },
    "stack-parallelism": {
      value: "N",
      help: `How many stacks it works on at once. The default is ${DEFAULT_STACK_PARALLELISM}.`,
    },
  },
  async run(invocation) {
    const { args, context, signals, diagnostics } = invocation;
    const { directory, environment } = context;
    const [store, slots] = [args.text("store"), stackParallelismOf(invocation) ?? DEFAULT_STACK_PARALLELISM];
    if (store === undefined)
      diagnostics.error(
        "-store is missing",
        "Give a folder that the commands and all workers share, or s3://BUCKET/PREFIX.",
      );
    if (store === undefined || diagnostics.hasErrors) return;
    const options = {
      temporal: temporalOf(invocation),
      store,
      queue: args.text("queue") || DEFAULT_QUEUE,
      slots,
      directory,
      environment,
      pluginDirectories: args.all("plugin-dir").map((path) => resolve(directory, path)),
      drain: signals.stop,
      abort: signals.abort,
      log: (line: string) => invocation.print(`${new Date().toISOString().replace(/\.\d+/, "")} ${printable(line)}`),
    };
    await signals.guard(() => serve(options, diagnostics));
  },
};
