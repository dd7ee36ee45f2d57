// What the next apply would do about drift. Each text is one printable line.
import { parsePattern } from "../addresses/parse.ts";
import { PatternSet } from "../addresses/pattern-set.ts";
import { objectId } from "../addresses/resource.ts";
import { destroys } from "../plan/cause-tree.ts";
import { changedAttributes } from "../plan/changed-attributes.ts";
import type { Change, NextApply, NextChange } from "../plan/plan.ts";
import { groupBy } from "../values/maps.ts";
import { blocksText, countsText, verbOf, warningSentence } from "./causes.ts";
import { driftHeadingOf, SYMBOLS } from "./headings.ts";
import { listed, oneLine } from "./prose.ts";

/** An item for each object that drifted, those that lead to a destroy first, and then one for the rest of that apply. */
export function nextApplyItems(drift: readonly Change[], { changes, waiting, errors }: NextApply): string[][] {
  if (errors.length > 0) return errors.map((error) => [`! It could not be planned: ${warningSentence(error)}`]);
  const byObject = new Map(changes.map((change) => [objectId(change.address), change]));
  const byCause = groupBy(changes, ({ drifted }) => drifted);
  const undecided = new PatternSet(waiting.flatMap((address) => parsePattern(address) ?? []));
  const items = drift.map((drifted) => {
    const id = objectId(drifted.address);
    const own = byObject.get(id);
    const following = (byCause.get(id) ?? []).filter((change) => change !== own);
    const answer =
      !own && undecided.covers(drifted.address)
        ? "what happens to it could not be planned yet"
        : answerTo(drifted, own);
    const lines = [oneLine(`${(own && SYMBOLS[own.action]) || "#"} ${driftHeadingOf(drifted)}: ${answer}`)];
    if (following.length > 0) lines.push(`    and as a result ${countsText(following)}: ${blocksText(following)}`);
    return { lines, isDangerous: following.some(destroys) || (own !== undefined && destroys(own)) };
  });
  const ids = new Set(drift.map(({ address }) => objectId(address)));
  const rest = (byCause.get(undefined) ?? []).filter(({ address }) => !ids.has(objectId(address)));
  return [
    ...items.sort((a, b) => Number(b.isDangerous) - Number(a.isDangerous)).map(({ lines }) => lines),
    ...(rest.length > 0 ? [[`# For other reasons, ${countsText(rest)}: ${blocksText(rest)}`]] : []),
  ];
}

function answerTo(drifted: Change, next: NextChange | undefined): string {
  if (!next || next.action === "no-op") return drifted.action === "delete" ? "it stays deleted" : "it is left as it is";
  if (next.action === "create") return "it is created again";
  if (next.action === "forget") return "it is removed from the state";
  if (next.action !== "update") return verbOf(next.action) === "destroy" ? "it is destroyed" : "it is replaced";
  const changed = changedAttributes(drifted);
  const set = changed.filter((name) => next.attributes.includes(name));
  const left = changed.filter((name) => !set.includes(name));
  const setting = set.length > 0 ? `, which sets ${listed(set, 5)} as configured` : "";
  return `it is updated${setting}${left.length > 0 ? `, and keeps the new ${listed(left, 5)}` : ""}`;
}
