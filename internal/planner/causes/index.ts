// The causes of a plan's changes.
import type { Difference, RootCause } from "../../plan/causes.ts";
import { doesSomething, type Change, type Plan } from "../../plan/plan.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";
import { Inquiry, type Finding } from "./inquiry.ts";
import { RootCauses } from "./root-causes.ts";
import { Verdicts } from "./verdicts.ts";

/** Notes its causes on each change, and gives the lists that those refer to. */
export function addCauses(all: readonly Planned[], pass: Pass): Pick<Plan, "rootCauses" | "causeGroups"> {
  const changing = all.filter(({ change }) => doesSomething(change));
  if (changing.length === 0 || pass.request.mode === "refresh-only") return {};
  if (pass.request.mode === "destroy") {
    for (const planned of changing) Object.assign(planned.change, { rootCause: 0 });
    return { rootCauses: [{ kind: "destroy", subject: "" }] };
  }

  const inquiry = new Inquiry(pass);
  const verdicts = new Verdicts(() => inquiry.unchanged());
  const roots = new RootCauses();
  const shared = new Map<string, readonly Difference[]>();
  const note = (planned: Planned, { causedBy, differences = [] }: Finding, root: RootCause | undefined): void => {
    // In place, since a copy of each change would cost as much as finding its causes.
    Object.assign(planned.change, {
      causedBy: causedBy.length > 0 ? inquiry.table.grouped(causedBy) : undefined,
      rootCause: root && roots.add(root),
      differences:
        differences.length > 0 ? getOrAdd(shared, JSON.stringify(differences), () => differences) : undefined,
    } satisfies Partial<Change>);
  };
  const open: [Planned, Finding][] = [];
  for (const planned of changing) {
    const finding = inquiry.about(planned);
    if (finding.clues) {
      verdicts.hear(finding.clues);
      open.push([planned, finding]);
    } else note(planned, finding, finding.root);
  }
  for (const [planned, finding] of open) {
    const { root, clues = [] } = finding;
    const verdict = verdicts.judge(clues);
    const cause = verdict?.suspect.cause;
    // The text of a block's own `count` says no more than that, and a provider's settings are blamed only on evidence.
    const isOwnText = root?.kind === "instances" && cause?.kind === "edit" && cause.subject === root.subject;
    if (!verdict || isOwnText || (root?.kind === "provider" && !verdicts.isNew(verdict.suspect)))
      note(planned, finding, root);
    else
      note(
        planned,
        finding,
        verdict.isUncertain ? { ...verdict.suspect.cause, uncertain: true } : verdict.suspect.cause,
      );
  }
  return { rootCauses: roots.all, causeGroups: inquiry.table.groups };
}
