import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { causeOf, type Diagnostics } from "../diagnostics/diagnostic.ts";
import { LANGUAGE_VERSION } from "../diagnostics/version.ts";
import { account } from "../platform/environment.ts";
import type { LockOptions } from "./backend.ts";
import { recordIn } from "./format/shape.ts";
import { LOCK_FIELDS, NO_LOCK, type Busy, type Held, type LockInfo, type Slot } from "./storage.ts";

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 2000;

/** How long a server may take to end the lock of a holder that has died. */
const LOCK_LINGERS = 120_000;

/** Takes what it can: a lock counts even when its description is damaged. */
export function parseLockInfo(text: string | undefined): Partial<LockInfo> {
  const json = recordIn(text ?? "") ?? {};
  return Object.fromEntries(
    LOCK_FIELDS.flatMap((name) => (typeof json[name] === "string" ? [[name, json[name]]] : [])),
  );
}

/** Waits for the lock as long as the options allow. Rejects if the backend fails. */
export async function acquire(
  slot: Slot,
  { lock, timeoutMilliseconds, operation, owner, stop }: LockOptions,
  onDisconnect: () => void,
  diagnostics: Diagnostics,
): Promise<Held | undefined> {
  if (!lock) return NO_LOCK;
  const deadline = performance.now() + Math.max(timeoutMilliseconds, owner?.dead.length ? LOCK_LINGERS : 0);
  for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    const outcome = await slot.lock(describeRun(operation, slot, owner?.name), onDisconnect);
    if (outcome.kind === "held") return outcome;
    const { ID: id, Info: info } = outcome.holder;
    if (id && !outcome.endsWithHolder && owner?.dead.some((name) => info?.endsWith(`, ${name}`)))
      await slot.forceUnlock(id);
    const left = deadline - performance.now();
    if (left <= 0) {
      diagnostics.error("Error acquiring the state lock", describeBusy(slot, outcome));
      return undefined;
    }
    await sleep(Math.min(pause, left), undefined, { signal: stop }).catch(() => {});
    if (stop?.aborted) return diagnostics.error("Interrupted", "The run was waiting for the state lock.");
  }
}

function describeRun(operation: string, slot: Slot, owner: string | undefined): LockInfo {
  return {
    ID: randomUUID(),
    Operation: operation,
    Info: `cairn, process ${process.pid}${owner === undefined ? "" : `, ${owner}`}`,
    Who: `${account()?.username ?? process.getuid?.() ?? ""}@${hostname()}`,
    Version: LANGUAGE_VERSION,
    Created: new Date().toISOString(),
    Path: slot.name,
  };
}

function describeBusy(slot: Slot, { holder, endsWithHolder }: Busy): string {
  const facts = LOCK_FIELDS.flatMap((name) => (holder[name] ? [`  ${`${name}:`.padEnd(11)}${holder[name]}`] : []));
  const remedy = endsWithHolder
    ? "The lock ends when that run does."
    : `If that run has died, remove its lock with "cairn force-unlock ${holder.ID ?? "ID"}".`;
  return [`Another run holds the lock on ${slot.name}.`, facts.join("\n"), `Use -lock-timeout=5m to wait. ${remedy}`]
    .filter(Boolean)
    .join("\n\n");
}

export async function release(slot: Slot, lock: Held, diagnostics: Diagnostics): Promise<void> {
  try {
    await lock.release();
  } catch (error) {
    if (lock.endsWithHolder) return;
    diagnostics.error(
      "Error releasing the state lock",
      `${slot.name}: ${causeOf(error)}. If the next run finds it still locked, use "cairn force-unlock".`,
    );
  }
}
