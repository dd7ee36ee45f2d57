// What an apply came to on each machine.
import type { ApplyResult, ResourceResult } from "../plan/results.ts";
import { groupBy } from "../values/maps.ts";
import { oneLine } from "./prose.ts";
import { paint, type Style } from "./text/style.ts";

export const RESULTS = ["changed", "unchanged", "failed", "skipped"] as const;

export type MachineTotals = { readonly name: string } & Readonly<Record<ResourceResult["result"], number>>;

/** Empty unless the apply was about several. */
export function machineTotals({ resources }: ApplyResult): MachineTotals[] {
  const totals = [...groupBy(resources, ({ machine }) => machine)].flatMap(([name, own]) => {
    const count = (wanted: string): number => own.filter(({ result }) => result === wanted).length;
    const [changed, unchanged, failed, skipped] = [
      count("changed"),
      count("unchanged"),
      count("failed"),
      count("skipped"),
    ];
    return name === undefined ? [] : [{ name, changed, unchanged, failed, skipped }];
  });
  if (totals.length < 2) return [];
  const { compare } = new Intl.Collator("en", { numeric: true });
  return totals.sort((a, b) => compare(a.name, b.name));
}

/** As in `2 changed, 5 unchanged, 0 failed, 0 skipped`. */
export const machineCounts = (totals: MachineTotals): string =>
  RESULTS.map((result) => `${totals[result]} ${result}`).join(", ");

export function machineLines(result: ApplyResult, style: Style): string[] {
  const all = machineTotals(result);
  const width = all.reduce((widest, { name }) => Math.max(widest, oneLine(name).length + 1), 0);
  return all.map((totals) => {
    const color = totals.failed > 0 ? "red" : totals.skipped > 0 ? "yellow" : "green";
    return `  ${paint(style, color, `${oneLine(totals.name)}:`.padEnd(width))} ${machineCounts(totals)}`;
  });
}
