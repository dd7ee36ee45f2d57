import type { BlockId } from "../addresses/resource.ts";
import { objectId } from "../addresses/resource.ts";
import type { Ledger, Planned } from "./ledger.ts";
import { blockIdOf } from "./operations/late-deletes.ts";

/**
 * An object that is deferred or could not be planned may still use what it depended on, so that is not deleted yet.
 * Takes such deletes out of the ledger, and gives the replacements whose old object must stay deposed. A replacement
 * that deletes first goes ahead: the wait is usually for its result.
 */
export function holdBack(ledger: Ledger, late: ReadonlySet<Planned>): Set<Planned> {
  const lingering = new Set<Planned>();
  const needed = new Map<BlockId, string>();
  for (const { address, dependencies } of ledger.waiting)
    for (const block of dependencies) needed.set(block, objectId(address));
  if (needed.size === 0) return lingering;

  const candidates = new Set(
    [...ledger.planned.values()].filter((planned) => planned.change.action === "delete" || late.has(planned)),
  );
  for (let size = Infinity; candidates.size < size;) {
    size = candidates.size;
    for (const planned of candidates) {
      const because = needed.get(blockIdOf(planned));
      if (because === undefined) continue;
      candidates.delete(planned);
      for (const block of planned.prior!.dependencies) if (!needed.has(block)) needed.set(block, because);
      if (planned.change.action === "delete") postpone(planned, because, ledger);
      else lingering.add(planned);
    }
  }
  return lingering;
}

function postpone({ id, change: { address, location } }: Planned, because: string, ledger: Ledger): void {
  ledger.planned.delete(id);
  if (ledger.deferred.length === 0) return void ledger.unplanned.push({ address: id, diagnostics: [], because });
  ledger.deferred.push({
    address: { module: address.module, resource: address },
    reason: "deferred_prereq",
    detail: `it is to be destroyed once ${because} no longer depends on it`,
    location,
  });
}
