// Finds what the block of one imported object should say. No schema tells which arguments conflict, or what their
// defaults are, so the provider is asked.
import { sameContent } from "../values/equality.ts";
import { unmarkDeep } from "../values/marks.ts";
import { attributeOf, NULL, type Value } from "../values/value.ts";
import { asDocument, entriesOf, everyEntry, isBlank, isWritten, type Choice, type Entry } from "./entries.ts";
import { Trials, type Imported, type Verdict } from "./trials.ts";

export interface Found {
  readonly entries: readonly Entry[];
  readonly choice: Choice;
  /** For `ignore_changes`: the secrets that are left out, and what would change whatever the block says. */
  readonly ignored: { readonly secrets: readonly string[]; readonly others: readonly string[] };
  /** The provider's words on what is missing, or is only there as an empty string to satisfy it. */
  readonly missing: readonly string[];
  /** Whether it is valid, and plans no change. */
  readonly fits: boolean;
}

export async function findBlock(imported: Imported): Promise<Found> {
  const { handle, object, functions } = imported;
  const holdsSecret = (value: Value): boolean => Boolean(functions.secrets?.knownIn(value).length);
  const entries = entriesOf(handle.schema.block, unmarkDeep(object.value), holdsSecret);
  const trials = new Trials(imported, entries);
  const likely = everyEntry(entries).filter(
    ({ value, computed, deprecated }) => !computed && !deprecated && !isBlank(value),
  );
  const choice = new Set(likely.map(({ option }) => option));
  const search = new Search(entries, trials, choice, await trials.verdict(choice));
  await search.repair();
  if (search.verdict.errors.length > 0) return search.found([], []);
  await search.prune();
  const others = await search.ignoreChanges();
  await search.addWhatDescribesIt();
  await search.encodeDocuments();
  return search.found(await search.leaveOutSecrets(), others);
}

class Search {
  #ignored: readonly string[] = [];

  constructor(
    private readonly entries: readonly Entry[],
    private readonly trials: Trials,
    private choice: Choice,
    public verdict: Verdict,
  ) {}

  async found(secrets: readonly string[], others: readonly string[]): Promise<Found> {
    const { entries, choice, verdict } = this;
    const empty = everyEntry(entries, choice).filter(({ value }) => value.kind === "string" && isBlank(value));
    const { errors } = await this.trials.verdict(
      this.#toggled(optionsOf(empty).filter((each) => choice.has(each))),
      this.#ignored,
    );
    return { entries, choice, ignored: { secrets, others }, missing: errors, fits: verdict.cost === 0 };
  }

  /** Adds or drops what the provider names in its errors or would change, the best step first, while that helps. */
  async repair(): Promise<void> {
    for (let cost = Infinity; this.verdict.cost > 0 && this.verdict.cost < cost;) {
      ({ cost } = this.verdict);
      for (const candidate of this.#repairs()) {
        const verdict = await this.trials.verdict(candidate);
        if (verdict.cost < this.verdict.cost) [this.choice, this.verdict] = [candidate, verdict];
        if (verdict.cost === 0) return;
      }
    }
  }

  #repairs(): Choice[] {
    const { errors, changed } = this.verdict;
    const words = new Set(errors.flatMap((error) => error.split(/[^\w-]+/)));
    const blamed = everyEntry(this.entries).filter(
      ({ path, name, required }) => !required && (words.has(name) || changed.includes(path[0] ?? name)),
    );
    // Of two that would do, the first is taken.
    const options = optionsOf(blamed.toSorted((a, b) => Number(a.deprecated) - Number(b.deprecated)));
    const absent = options.filter((option) => !this.choice.has(option));
    const whole = changed.map((name) => optionsOf(blamed.filter(({ path }) => path[0] === name)));
    return [
      ...options.map((option) => this.#toggled([option])),
      ...whole.map((group) => this.#toggled(group.filter((option) => absent.includes(option)))),
    ];
  }

  /** Drops each option that makes no difference. */
  async prune(): Promise<void> {
    for (const option of optionsOf(everyEntry(this.entries, this.choice)))
      if (this.choice.has(option)) await this.#accept(this.#toggled([option]));
  }

  /** An import does not read every attribute, and a provider then plans its default. Gives the names that it ignores. */
  async ignoreChanges(): Promise<readonly string[]> {
    while (this.verdict.cost > 0) {
      const more = this.verdict.changed.filter((name) => !this.#ignored.includes(name));
      if (more.length === 0 || !(await this.#accept(this.choice, [...this.#ignored, ...more]))) break;
    }
    return this.#ignored;
  }

  /**
   * A provider takes whatever exists for an argument that it may compute, so an empty block would often plan no change.
   * But it would not make the same object again. So these are said too, unless the provider derives them by itself.
   */
  async addWhatDescribesIt(): Promise<void> {
    const isUnsaid = (entry: Entry): boolean => isWorthSaying(entry) && !isWritten(entry, this.choice);
    if (!everyEntry(this.entries).some(isUnsaid)) return;
    const created = await this.trials.created(this.choice);
    const isDerived = ({ name, value }: Entry): boolean => sameContent(attributeOf(created, name) ?? NULL, value);
    // A single block that need not be written holds the remote system's defaults. A set of them holds rules.
    const own = this.entries.filter((entry) => !isDerived(entry) && (!entry.inner || entry.value.kind === "set"));
    for (const entry of own.filter(isUnsaid)) await this.#add(entry);
    const inner = everyEntry(this.entries, this.choice).flatMap((entry) => entry.inner?.bodies ?? []);
    for (const entry of inner.flatMap(({ entries }) => entries))
      if (!entry.inner && isUnsaid(entry)) await this.#add(entry);
  }

  /** A rule may need a number that is blank too, such as a port of 0. */
  async #add(entry: Entry): Promise<void> {
    const inside = everyEntry([entry]);
    const zeros = optionsOf(inside.filter(({ value }) => value.kind === "number" && isBlank(value)));
    const plain = new Set([...this.choice, ...optionsOf(inside.filter(isWorthSaying))]);
    if ((await this.#accept(plain)) || !(await this.#accept(new Set([...plain, ...zeros])))) return;
    for (const option of zeros) await this.#accept(this.#toggled([option]));
  }

  async encodeDocuments(): Promise<void> {
    const documents = everyEntry(this.entries, this.choice).filter(({ document }) => document);
    for (const option of new Set(documents.map(asDocument))) await this.#accept(this.#toggled([option]));
  }

  /** Gives the names of those that the provider can do without. The others become variables. */
  async leaveOutSecrets(): Promise<string[]> {
    const names: string[] = [];
    for (const entry of this.entries) {
      const { name, option, required } = entry;
      // A variable would mark what the schema does not, and that plans an update. So the block around it goes too.
      const hasSecret = entry.secret || everyEntry([entry], this.choice).some((each) => each.secret && !each.sensitive);
      if (!hasSecret || required || !this.choice.has(option)) continue;
      if (await this.#accept(this.#toggled([option]), [...this.#ignored, name])) names.push(name);
    }
    return names;
  }

  /** Takes a candidate that is no worse. */
  async #accept(choice: Choice, ignored = this.#ignored): Promise<boolean> {
    const verdict = await this.trials.verdict(choice, ignored);
    if ((verdict.cost - this.verdict.cost || verdict.warnings - this.verdict.warnings) > 0) return false;
    [this.choice, this.#ignored, this.verdict] = [choice, ignored, verdict];
    return true;
  }

  #toggled(options: readonly string[]): Choice {
    const choice = new Set(this.choice);
    for (const option of options) if (!choice.delete(option)) choice.add(option);
    return choice;
  }
}

const isWorthSaying = ({ value, deprecated, secret }: Entry): boolean => !isBlank(value) && !deprecated && !secret;

const optionsOf = (entries: readonly Entry[]): string[] => [...new Set(entries.map(({ option }) => option))];
