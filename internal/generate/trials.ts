// Asks a provider about candidates for one resource block. Each is written out and read again, as the user's file will be.
import { Diagnostics, isError } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { decodeBody } from "../lang/decode.ts";
import type { FunctionContext } from "../lang/functions/context.ts";
import type { Scope } from "../lang/scope.ts";
import { stepsInto } from "../lifecycle/members.ts";
import type { ObjectHandle } from "../objects/object.ts";
import { planWrite, type PlanOptions, type Proposal } from "../objects/plan.ts";
import type { RemoteObject } from "../providers/provider.ts";
import { parseFile } from "../syntax/parse.ts";
import { sameContent } from "../values/equality.ts";
import { unmarkDeep } from "../values/marks.ts";
import { attributeStep, childAt, formatPath, selector } from "../values/path.ts";
import { withoutSecrets } from "../values/secrets.ts";
import { attributeOf, NULL, objectValue, type Value } from "../values/value.ts";
import type { Choice, Entry } from "./entries.ts";
import { bodyText } from "./text.ts";

/** For one object. Each takes a call to validate, and one or two to plan. */
const MOST_TRIALS = 300;

const INVALID = 1e9;
const REPLACED = 1e6;

export interface Verdict {
  /** Zero for a block that is valid and plans no change. Any error is worse than any change. */
  readonly cost: number;
  readonly warnings: number;
  /** Why it is not valid, without secrets. */
  readonly errors: readonly string[];
  /** The resource's own attributes that would change, or that force its replacement. */
  readonly changed: readonly string[];
}

export interface Imported extends PlanOptions {
  readonly handle: ObjectHandle;
  /** With its marks. */
  readonly object: RemoteObject;
  readonly functions: FunctionContext;
  readonly signal: AbortSignal;
}

export class Trials {
  readonly #verdicts = new Map<string, Verdict>();

  constructor(
    private readonly imported: Imported,
    private readonly entries: readonly Entry[],
  ) {}

  /** Once the trials are used up, every new candidate is worse than any other. */
  async verdict(choice: Choice, ignored: readonly string[] = []): Promise<Verdict> {
    const { text, decode } = this.#candidate(choice);
    const key = `${ignored.join()}\n${text}`;
    const isOver = this.#verdicts.size >= MOST_TRIALS || this.imported.signal.aborted;
    if (!this.#verdicts.has(key) && isOver) return { cost: Infinity, warnings: 0, errors: [], changed: [] };
    const verdict = this.#verdicts.get(key) ?? (await this.#try(decode, ignored));
    this.#verdicts.set(key, verdict);
    return verdict;
  }

  /** The object that this block would create. */
  async created(choice: Choice): Promise<Value> {
    const unheard = new Diagnostics();
    return (await this.#plan(this.#candidate(choice).decode(unheard), undefined, [], unheard))?.planned.value ?? NULL;
  }

  #candidate(choice: Choice): { text: string; decode: (diagnostics: Diagnostics) => Value } {
    const { handle, functions } = this.imported;
    const secrets: [string, Value][] = [];
    const variableFor = ({ value }: Entry): string => `v${secrets.push([`v${secrets.length + 1}`, value])}`;
    const text = bodyText(this.entries, { choice, variableFor });
    const scope: Scope = { functions, resolve: () => ({ value: objectValue(secrets), steps: 0 }) };
    const decode = (diagnostics: Diagnostics): Value => {
      const body = parseFile(new SourceFile("candidate.tf", text), diagnostics);
      return decodeBody(body, handle.schema.block, handle.address.type, scope, diagnostics);
    };
    return { text, decode };
  }

  async #try(decode: (diagnostics: Diagnostics) => Value, ignored: readonly string[]): Promise<Verdict> {
    const { handle, object } = this.imported;
    const said = new Diagnostics();
    const config = decode(said);
    if (!said.hasErrors) await this.#validate(config, said);
    // A provider need not survive planning what it has refused.
    const proposal = said.hasErrors ? undefined : await this.#plan(config, object, ignored, said);
    if (!proposal) {
      const errors = said.all
        .filter(isError)
        .map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary));
      const shown = errors.map((error) => withoutSecrets(error, [object.value]));
      return { cost: INVALID * Math.max(errors.length, 1), warnings: 0, errors: shown, changed: [] };
    }
    const [before, after] = [unmarkDeep(object.value), proposal.planned.value];
    const forced = replacedBy(proposal);
    const changed = forced.length > 0 ? forced : changedIn(before, after);
    const cost = changed.reduce(
      (sum, name) => sum + differences(attributeOf(before, name), attributeOf(after, name)),
      forced.length * REPLACED,
    );
    // What is only unknown follows from another change, which the search is after.
    const known = changed.filter((name) => attributeOf(after, name)?.kind !== "unknown");
    return {
      cost,
      warnings: said.all.length,
      errors: [],
      changed: known.length > 0 ? known : changed.filter((name) => isSettable(handle, name)),
    };
  }

  async #validate(config: Value, diagnostics: Diagnostics): Promise<void> {
    const { handle, pool } = this.imported;
    const { connection, address } = handle;
    const call = () => connection.provider.validateResource("managed", address.type, config);
    const { messages } = await (pool ? pool.limit(connection.address.source, call) : call());
    for (const { severity, summary, detail, path } of messages)
      diagnostics.add({ severity, summary: path?.length ? `${formatPath(path)}: ${summary}` : summary, detail });
  }

  #plan(
    config: Value,
    prior: RemoteObject | undefined,
    ignored: readonly string[],
    diagnostics: Diagnostics,
  ): Promise<Proposal | undefined> {
    const { handle, context, pool } = this.imported;
    const { block: stub } = handle;
    const block = stub && {
      ...stub,
      ignoreChanges: ignored.map((name) => ({ path: [attributeStep(name)], range: stub.range })),
    };
    return planWrite({ ...handle, block }, { prior, config, context, pool }, diagnostics);
  }
}

const isSettable = ({ schema: { block } }: ObjectHandle, name: string): boolean =>
  block.blocks.has(name) || block.attributes.get(name)?.optional === true;

function replacedBy(proposal: Proposal | undefined): string[] {
  return [...new Set(proposal?.replacePaths.flatMap(([first]) => (first ? String(selector(first)) : [])))];
}

function changedIn(before: Value, after: Value): string[] {
  return stepsInto(after).flatMap(([step, value]) =>
    differences(childAt(before, step), value) > 0 ? String(selector(step)) : [],
  );
}

/** Roughly how many leaves differ, so that mending one of two in a nested block counts as progress. */
function differences(before: Value | undefined, after: Value | undefined): number {
  if (before && after && sameContent(before, after)) return 0;
  const [old, now] = [before ? stepsInto(before) : [], after ? stepsInto(after) : []];
  const longer = old.length > now.length ? old : now;
  return longer.reduce((sum, _, at) => sum + differences(old[at]?.[1], now[at]?.[1]), 1);
}
