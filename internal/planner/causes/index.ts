// The causes of a plan's changes.
import type { Difference, RootCause } from "../../plan/causes.ts";
import { doesSomething, type Change, type OutputChange, type Plan } from "../../plan/plan.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";
import { CauseFinder, type Finding } from "./cause-finder.ts";
import { Ranking } from "./ranking.ts";
import { RootCauses } from "./root-causes.ts";

/** Notes its causes on each change, and gives the lists that those refer to. */
export function addCauses(
  all: readonly Planned[],
  outputChanges: readonly OutputChange[],
  pass: Pass,
): Pick<Plan, "rootCauses" | "causeGroups"> {
  const changing = all.filter(({ change }) => doesSomething(change));
  // Changes in other stacks may follow from these.
  const outputs = pass.request.upstream ? outputChanges.filter(({ action }) => action !== "no-op") : [];
  if (changing.length + outputs.length === 0 || pass.request.mode === "refresh-only") return {};
  if (pass.request.mode === "destroy") {
    for (const planned of changing) Object.assign(planned.change, { rootCause: 0 });
    return { rootCauses: [{ kind: "destroy", subject: "" }] };
  }

  const finder = new CauseFinder(pass);
  const ranking = new Ranking(() => finder.unchanged());
  const roots = new RootCauses();
  const shared = new Map<string, readonly Difference[]>();
  const note = (planned: Planned, { causedBy, differences = [] }: Finding, root: RootCause | undefined): void => {
    // In place, since a copy of each change would cost as much as finding its causes.
    Object.assign(planned.change, {
      // A list that grew by `push` holds room for 16 more, and its copy does not.
      causedBy: causedBy.length > 0 ? finder.table.grouped(causedBy).slice() : undefined,
      rootCause: root && roots.add(root),
      differences:
        differences.length > 0 ? getOrAdd(shared, JSON.stringify(differences), () => differences) : undefined,
    } satisfies Partial<Change>);
  };
  const open: [Planned, Finding][] = [];
  for (const planned of changing) {
    const finding = finder.about(planned);
    if (finding.comparisons) {
      ranking.add(finding.comparisons);
      open.push([planned, finding]);
    } else note(planned, finding, finding.root);
  }
  for (const [planned, finding] of open) {
    const { root, comparisons = [] } = finding;
    const likeliest = ranking.likeliest(comparisons);
    const cause = likeliest?.candidate.cause;
    // The text of a block's own `count` says no more than that, and a provider's settings are blamed only on evidence.
    const isOwnText = root?.kind === "instances" && cause?.kind === "edit" && cause.subject === root.subject;
    if (!likeliest || isOwnText || (root?.kind === "provider" && !ranking.isNew(likeliest.candidate)))
      note(planned, finding, root);
    else
      note(
        planned,
        finding,
        likeliest.isUncertain ? { ...likeliest.candidate.cause, uncertain: true } : likeliest.candidate.cause,
      );
  }
  for (const output of outputs) {
    const { causedBy, root, comparisons = [] } = finder.aboutOutput(output);
    ranking.add(comparisons);
    const cause = ranking.likeliest(comparisons)?.candidate.cause ?? root;
    Object.assign(output, cause ? { rootCause: roots.add(cause) } : { causedBy });
  }
  return { rootCauses: roots.all, causeGroups: finder.table.groups };
}
