// Node 20's V8 is tuned for programs that run for long, and a plan is often over in half a second. The flags hold for
// the whole process, so the library does without them.
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setFlagsFromString } from "node:v8";

/** Other versions have other flags, and a quick middle tier of compilation. */
const IS_TUNABLE = process.versions.v8.startsWith("11.3.");

/** How much bytecode a function runs before it is optimized. */
const [USUAL_BUDGET, PATIENT_BUDGET] = [67_584, 500_000];

/** The timer cannot fire until the phase first waits, as for a plugin, whose calls do gain from optimized code. */
const PATIENT_MILLISECONDS = 100;

/**
 * Most plans and applies are over before optimized code would be ready, so their first moments optimize only what is
 * very hot. That takes the CPU time of a plan of 1,000 linked instances from 385 to 285 ms, and of the benchmark's
 * modules from 860 to 500 ms.
 */
export async function withoutEarlyOptimizing<T>(work: () => Promise<T>): Promise<T> {
  if (!IS_TUNABLE) return work();
  const restore = (): void => setFlagsFromString(`--interrupt-budget=${USUAL_BUDGET}`);
  setFlagsFromString(`--interrupt-budget=${PATIENT_BUDGET}`);
  const timer = setTimeout(restore, PATIENT_MILLISECONDS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    restore();
  }
}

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
