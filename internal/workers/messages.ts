// What a worker has to say, as JSON for the store. It has been masked already.
import { objectId, type ObjectId } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { SourceFile, type Range } from "../diagnostics/source.ts";
import { isAboutCall, type Event, type ObjectEvent } from "../plan/events.ts";
import { ValueReader, ValueWriter, type StoredType, type StoredValue } from "../plan/plan-file-values.ts";
import type { ApplyResult, ResourceResult } from "../plan/results.ts";
import type { StackApplied } from "../plan/stacks.ts";
import type { CommonCall } from "../repository/open.ts";
import type { StateOutput } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Digest } from "./history.ts";
import type { RunStore } from "./store.ts";

/** The lines are as they are shown, without their secrets. `file` is a position among the batch's texts. */
interface Quote extends Omit<Range, "file"> {
  readonly name: string;
  readonly file: number;
  readonly lines: readonly string[];
  readonly block?: string;
}

type StoredDiagnostic = Omit<Diagnostic, "range" | "fix"> & { readonly range?: Quote };

type Message =
  | { readonly event: Event; readonly diagnostics?: readonly StoredDiagnostic[] }
  | { readonly notice: string; readonly stack?: string }
  | { readonly diagnostic: StoredDiagnostic }
  | { readonly passwords: readonly string[] };

interface Batch {
  readonly previous?: Digest;
  readonly texts: readonly string[];
  readonly messages: readonly Message[];
}

/** One attempt's messages. They go to the store in batches, each of which names the one before. */
export class Outbox {
  last: Digest | undefined;
  #messages: Message[] = [];
  readonly #texts = new Map<string, number>();
  #flushed: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: RunStore) {}

  event(event: Event): void {
    if (event.type !== "failed") this.#messages.push({ event });
    else
      this.#messages.push({ event: { ...event, diagnostics: [] }, diagnostics: event.diagnostics.map(this.#stored) });
  }

  notice(notice: string, stack?: string): void {
    this.#messages.push({ notice, stack });
  }

  diagnostics(all: readonly Diagnostic[]): void {
    for (const each of all) this.#messages.push({ diagnostic: this.#stored(each) });
  }

  /** Those that a saved plan must not keep. */
  passwords(passwords: ReadonlySet<string>): void {
    if (passwords.size > 0) this.#messages.push({ passwords: [...passwords] });
  }

  /** What could not be stored waits for the next call. */
  flush(): Promise<void> {
    const flushed = this.#flushed.then(async () => {
      const messages = [...this.#messages];
      if (messages.length === 0) return;
      const texts = messages.some((each) => "diagnostic" in each || "diagnostics" in each)
        ? [...this.#texts.keys()]
        : [];
      this.last = await this.store.putJson({ previous: this.last, texts, messages } satisfies Batch);
      this.#messages = this.#messages.slice(messages.length);
    });
    this.#flushed = flushed.catch(() => {});
    return flushed;
  }

  readonly #stored = ({ range, fix: _fix, ...rest }: Diagnostic): StoredDiagnostic => {
    if (!range) return rest;
    const { file, start, end } = range;
    const first = file.lineOf(start);
    const lines = Array.from({ length: file.lineOf(end) - first + 1 }, (_, at) => file.lineText(first + at));
    const position = getOrAdd(this.#texts, file.text, () => this.#texts.size);
    return { ...rest, range: { name: file.name, file: position, start, end, lines, block: file.blockAt(start) } };
  };
}

class QuotedFile extends SourceFile {
  constructor(
    private readonly quote: Quote,
    text: string,
  ) {
    super(quote.name, text);
  }

  override lineText(line: number): string {
    return this.quote.lines[line - this.lineOf(this.quote.start)] ?? "";
  }

  override blockAt(): string | undefined {
    return this.quote.block;
  }
}

/** Passes the messages of all workers on, each once. */
export class Inbox {
  readonly #delivered = new Set<Digest>();
  /** A view shows each diagnostic once, and knows it by its identity. */
  readonly #diagnostics = new Map<string, Diagnostic>();
  /** By stack and by object, with the time at which each was first shown. */
  readonly #underWay = new Map<string | undefined, Map<ObjectId, readonly [ObjectEvent, number]>>();

  constructor(
    private readonly store: RunStore,
    private readonly passwords: Set<string>,
  ) {}

  async deliver(last: Digest | undefined, call: CommonCall): Promise<void> {
    const batches = new Map<Digest, Batch>();
    for (let digest = last; digest !== undefined && !this.#delivered.has(digest);) {
      const batch: Batch = await this.store.getJson(digest);
      batches.set(digest, batch);
      digest = batch.previous;
    }
    for (const [digest, { texts, messages }] of [...batches].reverse()) {
      this.#delivered.add(digest);
      const load = (stored: StoredDiagnostic): Diagnostic => this.#diagnostic(stored, texts);
      for (const message of messages) {
        if ("notice" in message) call.onNotice?.(message.notice, message.stack);
        else if ("diagnostic" in message) call.diagnostics.add(load(message.diagnostic));
        else if ("passwords" in message) for (const each of message.passwords) this.passwords.add(each);
        else if (message.event.type !== "failed") this.#pass(message.event, call);
        else this.#pass({ ...message.event, diagnostics: message.diagnostics?.map(load) ?? [] }, call);
      }
    }
  }

  /** Ends the calls of a worker that was lost, which a view would go on showing as under way. */
  abandon(stack: string, call: CommonCall): void {
    for (const [{ address, activity }, since] of this.#underWay.get(stack)?.values() ?? [])
      this.#pass({ type: "failed", stack, address, activity, milliseconds: Date.now() - since, diagnostics: [] }, call);
  }

  #pass(event: Event, call: CommonCall): void {
    if (isAboutCall(event)) {
      const calls = getOrAdd(this.#underWay, event.stack, () => new Map());
      if (event.type === "started") calls.set(objectId(event.address), [event, Date.now()]);
      else calls.delete(objectId(event.address));
    }
    call.onEvent?.(event);
  }

  #diagnostic(stored: StoredDiagnostic, texts: readonly string[]): Diagnostic {
    const { range, ...rest } = stored;
    return getOrAdd(this.#diagnostics, JSON.stringify(stored), () =>
      range ? { ...rest, range: new QuotedFile(range, texts[range.file] ?? "").range(range.start, range.end) } : rest,
    );
  }
}

type StoredResource = Omit<ResourceResult, "start" | "values"> & {
  readonly start?: number;
  readonly values?: readonly [StoredValue, StoredValue];
};

export interface PackedResult {
  readonly types: readonly StoredType[];
  readonly result?: Omit<ApplyResult, "resources"> & { readonly resources: readonly StoredResource[] };
  readonly outputs?: readonly (readonly [string, Omit<StateOutput, "value"> & { readonly value: StoredValue }])[];
}

export function packResult({ result, outputs }: StackApplied): PackedResult {
  const writer = new ValueWriter();
  const resource = ({ start, values, ...rest }: ResourceResult): StoredResource => ({
    ...rest,
    start: start?.getTime(),
    values: values && [writer.value(values.before), writer.value(values.after)],
  });
  return {
    types: writer.types,
    result: result && { ...result, resources: result.resources.map(resource) },
    outputs: outputs && Array.from(outputs, ([name, each]) => [name, { ...each, value: writer.value(each.value) }]),
  };
}

export function unpackResult({ types, result, outputs }: PackedResult): Pick<StackApplied, "result" | "outputs"> {
  const reader = new ValueReader(types);
  const resource = ({ start, values, ...rest }: StoredResource): ResourceResult => ({
    ...rest,
    start: start === undefined ? undefined : new Date(start),
    values: values && { before: reader.value(values[0]), after: reader.value(values[1]) },
  });
  return {
    result: result && { ...result, resources: result.resources.map(resource) },
    outputs: outputs && new Map(outputs.map(([name, each]) => [name, { ...each, value: reader.value(each.value) }])),
  };
}
