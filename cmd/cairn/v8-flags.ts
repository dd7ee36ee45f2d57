// Has V8 collect garbage sooner once a run proves large. The flags hold for the whole process, so the library does
// without them.
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setFlagsFromString } from "node:v8";

/** Other versions have other flags. */
const IS_TUNABLE = process.versions.v8.startsWith("11.3.");

/** So many children at one time are a fleet's ssh processes. */
const MANY_CHILDREN = 50;

/**
 * V8 lets a heap grow to three times what it holds, and each ssh needs memory too. Collecting early takes a plan of
 * 100 machines from 530 to 350 MB in all, for a quarter more CPU time.
 */
export function saveMemoryBesideManyChildren(): void {
  if (!IS_TUNABLE) return;
  let children = 0;
  subscribe("child_process", (message) => {
    (message as { process: ChildProcess }).process.once("exit", () => children--);
    if (++children === MANY_CHILDREN) setFlagsFromString("--optimize-for-size");
  });
}

const MANY_INSTANCES = 20_000;

/** By default a large heap grows to four times what it holds. The other versions of V8 have this flag too. */
export function saveMemoryWithManyInstances(): void {
  const onCount = (instances: unknown): void => {
    if ((instances as number) < MANY_INSTANCES) return;
    unsubscribe("cairn:instances", onCount);
    setFlagsFromString("--heap-growing-percent=10");
  };
  subscribe("cairn:instances", onCount);
}
