// What `-temporal` and `-store` ask for. It loads only with them.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Checkout } from "../../internal/repository/open.ts";
import { RepositoryOnWorkers } from "../../internal/workers/repository.ts";
import type { Temporal } from "../../internal/workers/sdk.ts";
import type { Invocation } from "./command.ts";
import type { Interrupted } from "./signals.ts";

export function temporalOf({ args, context: { environment } }: Invocation): Temporal {
  const [node = "", command = ""] = process.argv;
  // Where cairn is a link to a clone, what `npm install -g` has installed is beside that link, or beside Node.
  const global = [command, node].map((program) => join(dirname(program), "..", "lib"));
  return { address: args.text("temporal"), environment, folders: [dirname(realpathSync(command)), ...global] };
}

/** A terminal that closes is no wish to cancel. */
export function leaveOnHangup({ signals: { stop } }: Invocation): void {
  stop.addEventListener("abort", () => (stop.reason as Interrupted).signal === "SIGHUP" && process.exit(1));
}

export function repositoryOnWorkers(
  invocation: Invocation,
  checkout: Checkout,
  automatic: boolean,
): RepositoryOnWorkers {
  const { args, diagnostics } = invocation;
  const store = args.text("store");
  if (store === undefined || args.text("temporal") === undefined)
    diagnostics.error(
      "-temporal and -store go together",
      "Give the same two as to the workers, as in -temporal=127.0.0.1:7233 -store=s3://BUCKET/runs.",
    );
  if (args.text("stack-parallelism") !== undefined)
    diagnostics.error("-stack-parallelism cannot go with -temporal", 'Give it to each "cairn worker".');
  leaveOnHangup(invocation);
  return new RepositoryOnWorkers(checkout, { temporal: temporalOf(invocation), store: store ?? "", automatic });
}
