import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { cycleError, type Link } from "../../evaluator/graph/cycles.ts";
import { cyclicComponents, reachable, shortestPath } from "../../evaluator/graph/digraph.ts";
import type { Operation } from "../../plan/plan.ts";
import { groupBy } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";

/** An operation before it has its place in the list. */
export interface Step {
  readonly kind: Operation["kind"];
  readonly planned?: Planned;
  readonly after: Set<Step>;
  /** Of the steps that are ready, the lowest starts first. */
  place: number;
  priorProvider?: boolean;
  outlastsBatch?: true;
  ordersOnly?: true;
  gate?: Operation["gate"];
}

/** Why an edge that the configuration does not spell out exists. In a loop, the last of these gives way first. */
const EDGE_KINDS = [
  "succession",
  "removal",
  "removal's notification",
  "stored",
  "automatic",
  "release",
  "reference",
  "notification",
  "provider",
  "possible successor",
  "unapplied",
  "needed",
  "check",
] as const;

export interface SoftEdge {
  /** `from` waits for `to`. */
  readonly from: Step;
  readonly to: Step;
  readonly kind: (typeof EDGE_KINDS)[number];
  /** For an automatic edge, as in `its parent folder`. */
  readonly reason?: string;
  /** Nothing is lost without it, so it gives way to the batches of a rollout. */
  readonly isCustomary?: boolean;
}

/** The operation graph while it is being built. */
export class Draft {
  readonly steps: Step[] = [];
  readonly soft: SoftEdge[] = [];
  /** Each change's write, or its recheck. */
  readonly writes = new Map<Planned, Step>();
  readonly deletes = new Map<Planned, Step>();

  add(kind: Step["kind"], planned?: Planned, after: Iterable<Step> = []): Step {
    const step = { kind, planned, after: new Set(after), place: this.steps.length };
    this.steps.push(step);
    if (kind === "delete") this.deletes.set(planned!, step);
    if (kind === "write" || kind === "recheck") this.writes.set(planned!, step);
    return step;
  }

  /** One step that is done when all of these are. It keeps the edges between two blocks at N+M. */
  join(steps: readonly (Step | undefined)[]): Step | undefined {
    const found = steps.filter((step) => step !== undefined);
    return found.every((step) => step === found[0]) ? found[0] : this.add("barrier", undefined, found);
  }

  /** One step that all of these wait for. */
  gate(steps: readonly Step[]): Step | undefined {
    if (steps.length <= 1) return steps[0];
    const gate = this.add("barrier");
    for (const step of steps) step.after.add(gate);
    return gate;
  }

  /** Adds an edge that gives way if it would close a loop. */
  prefer(from: Step | undefined, to: Step | undefined, kind: SoftEdge["kind"], reason?: string): void {
    if (from && to && from !== to) this.soft.push({ from, to, kind, reason });
  }

  /** The same for what state implies. That an early delete precedes another object's write is only customary. */
  preferStored(from: Step | undefined, to: Step | undefined, kind: SoftEdge["kind"], awaitsEarly: boolean): void {
    if (from && to && from !== to) this.soft.push({ from, to, kind, isCustomary: awaitsEarly || to.ordersOnly });
  }
}

const isStronger = (a: SoftEdge["kind"], b: SoftEdge["kind"]): boolean => EDGE_KINDS.indexOf(a) < EDGE_KINDS.indexOf(b);

/** Adds every soft edge that closes no loop, the strongest first. The configured edges have none by themselves. */
export function addSoftEdges({ steps, soft }: Draft, diagnostics: Diagnostics): void {
  if (soft.length === 0) return;
  const softFrom = groupBy(soft, ({ from }) => from);
  const all = (step: Step): Step[] => [...step.after, ...(softFrom.get(step) ?? []).map(({ to }) => to)];
  const componentOf = new Map(
    cyclicComponents(steps, all).flatMap((component) => component.map((step) => [step, component] as const)),
  );
  const doubtful: SoftEdge[] = [];
  for (const edge of soft) {
    const component = componentOf.get(edge.from);
    if (component && component === componentOf.get(edge.to)) doubtful.push(edge);
    else edge.from.after.add(edge.to);
  }

  const inside = (step: Step): Step[] =>
    [...step.after].filter((next) => componentOf.get(next) === componentOf.get(step));
  // Many edges that give way lead to one step, such as a folder, so what it reaches is kept until an edge is added.
  const reached = new Map<Step, Set<Step>>();
  // That the order of a removal overrules what state says is no surprise.
  const overruled = new Set(
    doubtful.flatMap(({ from, kind }) => (isStronger(kind, "stored") ? [componentOf.get(from)] : [])),
  );
  for (const edge of doubtful.sort((a, b) => EDGE_KINDS.indexOf(a.kind) - EDGE_KINDS.indexOf(b.kind))) {
    const { from, to, kind } = edge;
    if (!reached.has(to)) reached.set(to, reachable([to], inside));
    if (!reached.get(to)!.has(from)) {
      from.after.add(to);
      reached.clear();
    } else if (kind === "provider") from.priorProvider = true;
    else if (kind === "automatic") reportIfAllAutomatic(edge, softFrom, diagnostics);
    else if (kind === "stored" && !overruled.has(componentOf.get(from))) {
      const names = componentOf.get(from)!.flatMap(({ planned }) => planned?.id ?? []);
      const detail = `The dependencies in state allow no order for these, so one of them is set aside: ${[...new Set(names)].slice(0, 10).join(", ")}.`;
      diagnostics.warn("Stored dependencies form a loop", detail);
    }
  }
}

/** An explicit edge wins over an automatic one. A loop of only automatic edges has no winner, and is an error. */
function reportIfAllAutomatic(
  edge: SoftEdge,
  softFrom: ReadonlyMap<Step, readonly SoftEdge[]>,
  diagnostics: Diagnostics,
): void {
  const automatic = (step: Step): SoftEdge[] =>
    softFrom.get(step)?.filter(({ kind, to }) => kind === "automatic" && step.after.has(to)) ?? [];
  const way = shortestPath(edge.to, edge.from, (step) => automatic(step).map(({ to }) => to));
  if (!way?.every(({ planned }) => planned) || !edge.from.planned) return;
  const loop = [edge, ...way.map((step, at) => automatic(step).find(({ to }) => to === (way[at + 1] ?? edge.from))!)];
  const links = loop.map(({ from, to, reason }): Link => ({
    from: from.planned!.id,
    to: to.planned!.id,
    origin: `an automatic edge to ${reason}`,
    range: from.planned!.node?.resource.range,
  }));
  diagnostics.add(cycleError(links));
}
