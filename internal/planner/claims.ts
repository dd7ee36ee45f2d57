// What resources claim, such as paths, users and packages, and who owns each claim.
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine } from "../diagnostics/source.ts";
import type { Aliases, Claim } from "../providers/capabilities.ts";
import { getOrAdd } from "../values/maps.ts";
import { secretsIn } from "../values/marks.ts";
import type { Planned } from "./pass-results.ts";

/**
 * A provider may ask what is managed before all is planned (to purge a folder). It is answered from a guess, and if one
 * answer proves wrong the planner makes another pass.
 */
export class ClaimGuess {
  readonly #answers = new Map<Claim, boolean>();
  #guess?: ReadonlySet<Claim>;
  #givenWhole?: ReadonlySet<Claim>;

  constructor(private readonly makeGuess: () => ReadonlySet<Claim>) {}

  readonly isManaged = (claim: Claim): boolean => {
    const answer = (this.#guess ??= this.makeGuess()).has(claim);
    this.#answers.set(claim, answer);
    return answer;
  };

  readonly managed = (): ReadonlySet<Claim> => (this.#givenWhole = this.#guess ??= this.makeGuess());

  /** The real claims, if they would have given another answer than the guess did. */
  correction(findTruth: () => ReadonlySet<Claim>): ReadonlySet<Claim> | undefined {
    if (!this.#guess) return undefined;
    const truth = findTruth();
    const whole = this.#givenWhole;
    const isWrong = whole
      ? whole.size !== truth.size || [...whole].some((claim) => !truth.has(claim))
      : [...this.#answers].some(([claim, answer]) => truth.has(claim) !== answer);
    return isWrong ? truth : undefined;
  }
}

/** The resource that makes each claim. A second one is an error. */
export function ownersOf(all: readonly Planned[], diagnostics: Diagnostics): Map<Claim, Planned> {
  const owners = new Map<Claim, Planned>();
  const aliases = lastingAliases(all);
  for (const planned of all) {
    for (const claim of [...(planned.footprints?.after?.claims ?? []), ...(aliases.get(planned)?.claims ?? [])]) {
      const owner = owners.get(claim) ?? planned;
      owners.set(claim, owner);
      if (owner !== planned) reportClash(planned, owner, claim, diagnostics);
    }
  }
  checkExclusions(all, aliases, diagnostics);
  return owners;
}

/** Many resources may each manage a part of a thing, but not while another manages all of it. */
function checkExclusions(
  all: readonly Planned[],
  aliases: ReadonlyMap<Planned, Aliases>,
  diagnostics: Diagnostics,
): void {
  const listed = (planned: Planned, list: "keeps" | "excludes"): Claim[] =>
    [planned.footprints?.after, aliases.get(planned)].flatMap((each) => each?.[list] ?? []);
  const owners = new Map(all.flatMap((planned) => listed(planned, "excludes").map((claim) => [claim, planned])));
  if (owners.size === 0) return;
  for (const planned of all) {
    const claim = listed(planned, "keeps").find((kept) => (owners.get(kept) ?? planned) !== planned);
    if (claim !== undefined) reportClash(planned, owners.get(claim)!, claim, diagnostics);
  }
}

function reportClash(planned: Planned, owner: Planned, claim: Claim, diagnostics: Diagnostics): void {
  const secret = [owner, planned].some((each) => hasSecretName(each, claim));
  const detail = `${planned.id} and ${owner.id}, at ${fileAndLine(owner.node!.resource.range)}, both manage ${secret ? "one thing" : claim}. Each would undo the other.`;
  diagnostics.error("Two resources manage one thing", detail, planned.node!.resource.range);
}

/** The aliases that still hold after the apply. One that leads through a link which this plan changes does not. */
function lastingAliases(all: readonly Planned[]): Map<Planned, Aliases> {
  const lasting = new Map<Planned, Aliases>();
  if (!all.some(({ change }) => change.preview?.aliases)) return lasting;
  const changers = new Map<Claim, Planned[]>();
  for (const planned of all.filter(({ acts }) => acts)) {
    const { before, after } = planned.footprints ?? {};
    for (const claim of [...(before?.claims ?? []), ...(after?.claims ?? [])])
      getOrAdd(changers, claim, () => []).push(planned);
  }
  for (const planned of all) {
    const aliases = planned.change.preview?.aliases;
    const changes = aliases?.through.some((link) => changers.get(link)?.some((other) => other !== planned));
    if (aliases && !changes) lasting.set(planned, aliases);
  }
  return lasting;
}

/**
 * Corrects the previews where one object gives up a thing that another claims. A delete with a successor removes
 * nothing. After any other delete, the new owner finds nothing to adopt, as when a link takes a file's place.
 */
export function noteSuccessions(
  all: readonly Planned[],
  owners: ReadonlyMap<Claim, Planned>,
  late: ReadonlySet<Planned>,
  successors: ReadonlyMap<Planned, Planned>,
): void {
  for (const [leaving, { id }] of successors) {
    leaving.change = { ...leaving.change, preview: { acts: false, notes: [`left in place for ${id}`] } };
  }
  for (const leaving of all) {
    if (leaving.change.action !== "delete" || !leaving.change.preview?.acts || late.has(leaving)) continue;
    for (const claim of leaving.footprints?.before?.claims ?? []) {
      const successor = owners.get(claim);
      if (!successor?.change.preview?.existing) continue;
      const { preview } = successor.change;
      const notes = [`${leaving.id} is destroyed first`];
      successor.change = { ...successor.change, preview: { ...preview, existing: undefined, notes } };
    }
  }
}

/** Whether showing the claim could give a secret away. An alias may repeat any part of one, so it always could. */
function hasSecretName({ change }: Planned, claim: Claim): boolean {
  const { claims = [], keeps = [], excludes = [] } = change.preview?.aliases ?? {};
  const isAlias = [...claims, ...keeps, ...excludes].includes(claim);
  return secretsIn(change.after).some((secret) => isAlias || claim.includes(secret));
}
