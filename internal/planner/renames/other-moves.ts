// A suggested `moved` block has to go with those that are written already, and with the moves that need none.
import { parsePattern } from "../../addresses/parse.ts";
import { blockId, blockOf, formatModule, formatModulePath, instanceId } from "../../addresses/resource.ts";
import type { InstanceAddress } from "../../addresses/resource.ts";
import type { Config } from "../../config/module.ts";
import type { Move, Rename } from "../../plan/causes.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { MovedState } from "../moves/apply-moves.ts";
import { declarationAt, describeEnd, statementsOf } from "../moves/statements.ts";

const ENDS = ["from", "to"] as const;

/** Without those that share an end with a written block, which is an error, and with the moves that each would stop. */
export function besideOtherMoves(renames: readonly Rename[], root: Config, moved: MovedState): Rename[] {
  const statements = statementsOf(root);
  const taken = new Set(
    statements.flatMap((each) => ENDS.map((end) => `${each.keyed} ${end} ${describeEnd(each.config, each[end])}`)),
  );
  const implied = keyChanges(moved);
  for (const each of statements) for (const end of ENDS) implied.delete(declarationAt(each.config, each[end]));

  return renames.flatMap((rename) => {
    const keyed = ENDS.some((end) => rename[end].endsWith("]"));
    if (ENDS.some((end) => taken.has(`${keyed} ${end} ${rename[end]}`))) return [];
    const declarations = ENDS.flatMap((end) => parsePattern(rename[end]) ?? []).map((end) => declarationAt(root, end));
    const stopped = [...new Set(declarations)].flatMap((name) => [...(implied.get(name)?.values() ?? [])]);
    return stopped.length > 0 ? { ...rename, implied: stopped } : rename;
  });
}

/** By resource or module call, and then by destination: the moves in which only its key changed. */
function keyChanges({ objects, origins }: MovedState): Map<string, Map<string, Move>> {
  const changes = new Map<string, Map<string, Move>>();
  const add = (declaration: string, move: Move): void => {
    if (move.from !== move.to) getOrAdd(changes, declaration, () => new Map()).set(move.to, move);
  };
  const compare = (old: InstanceAddress, now: InstanceAddress): void => {
    for (const [at, call] of now.module.entries()) {
      const [above, before] = [now.module.slice(0, at), old.module[at]];
      if (before?.name !== call.name) continue;
      const declaration = formatModulePath([...above, call].map(({ name }) => name));
      add(declaration, { from: formatModule([...above, before]), to: formatModule([...above, call]) });
    }
    if (old.name === now.name)
      add(blockId(blockOf(now)), { from: instanceId({ ...now, key: old.key }), to: instanceId(now) });
  };
  for (const [id, { address }] of origins) compare(address, objects.get(id)?.address ?? address);
  return changes;
}
