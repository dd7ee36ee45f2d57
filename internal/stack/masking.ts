// The one step that all of a run's messages, events and results pass on their way out.
import { objectId } from "../addresses/resource.ts";
import { withoutCredentials } from "../diagnostics/credentials.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { SourceFile, sourceText, type Range } from "../diagnostics/source.ts";
import { markObjectCopies, withComputedNoted } from "../lifecycle/copies.ts";
import { invocationsOf } from "../plan/actions.ts";
import type { Event } from "../plan/events.ts";
import type { Plan, Warning } from "../plan/plan.ts";
import type { ApplyResult } from "../plan/results.ts";
import type { StateOutput } from "../state/state.ts";
import type { Secrets } from "../values/secrets.ts";

export class Masker {
  /** A view shows each diagnostic once, and knows it by its identity. */
  readonly #diagnostics = new WeakMap<Diagnostic, Diagnostic>();
  readonly #files = new WeakMap<SourceFile, MaskedFile>();

  constructor(private readonly secrets: Secrets) {}

  diagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
    return diagnostics.map((diagnostic) => {
      const masked = this.#diagnostics.get(diagnostic) ?? this.#diagnostic(diagnostic);
      this.#diagnostics.set(diagnostic, masked).set(masked, masked);
      return masked;
    });
  }

  event(event: Event): Event {
    const { secrets } = this;
    if (secrets.isEmpty) return event;
    switch (event.type) {
      case "started":
      case "finished": {
        const label = event.label && { ...event.label, value: secrets.redact(event.label.value) };
        if (event.type === "started") return { ...event, label };
        return { ...event, label, comment: event.comment && secrets.redact(event.comment) };
      }
      case "failed":
        return { ...event, diagnostics: this.diagnostics(event.diagnostics) };
      case "action":
        return { ...event, message: event.message && secrets.redact(event.message) };
      case "output":
        return { ...event, line: secrets.redact(event.line) };
      default:
        return event;
    }
  }

  /** Its values must stay as they are for the apply, so it names the copies for whoever shows it. */
  plan(plan: Plan): Plan {
    const unplanned = plan.unplanned.map((each) => ({ ...each, diagnostics: this.diagnostics(each.diagnostics) }));
    const { secrets } = this;
    const redacted = (warning: Warning): Warning => ({
      ...warning,
      summary: secrets.redact(warning.summary),
      detail: secrets.redact(warning.detail),
    });
    const nextApply = plan.nextApply && { ...plan.nextApply, errors: plan.nextApply.errors.map(redacted) };
    const masked = { ...plan, unplanned, warnings: plan.warnings?.map(redacted), nextApply };
    if (!secrets.hasCopies) return masked;
    const changes = [...plan.changes, ...plan.drift, ...plan.outputChanges];
    const configs = invocationsOf(plan).map(({ config }) => config);
    const computed = secrets.computedIn([...changes.flatMap(({ before, after }) => [before, after]), ...configs]);
    // A data source is read anew without its note, and a run that changes nothing must leave the state as it is.
    const objects = new Map(plan.priorState.objects);
    for (const object of withComputedNoted(secrets, plan.priorState)) objects.set(objectId(object.address), object);
    const priorState = { ...plan.priorState, objects };
    return { ...masked, priorState, copies: [...secrets.copies, ...computed] };
  }

  result(result: ApplyResult): ApplyResult {
    const { secrets } = this;
    if (secrets.isEmpty) return result;
    const resources = result.resources.map(({ values, ...resource }) => {
      const comment = secrets.redact(resource.comment);
      if (!values) return { ...resource, comment };
      const versions = [values.before, values.after];
      const before = markObjectCopies(secrets, values.before, versions);
      return { ...resource, comment, values: { before, after: markObjectCopies(secrets, values.after, versions) } };
    });
    const actions = result.actions?.map((each) => ({ ...each, comment: each.comment && secrets.redact(each.comment) }));
    return { ...result, resources, actions };
  }

  outputs(outputs: ReadonlyMap<string, StateOutput>): Map<string, StateOutput> {
    return new Map(
      Array.from(outputs, ([name, output]) => [name, { ...output, value: this.secrets.markCopies(output.value) }]),
    );
  }

  #diagnostic(diagnostic: Diagnostic): Diagnostic {
    const { secrets } = this;
    const { summary, detail, range, values } = diagnostic;
    const file = range && this.#file(range.file);
    if (secrets.isEmpty && !file?.holdsCredentials) return diagnostic;
    // A password that lacks its quotes is taken for a reference, which the message then names.
    const word = range && file?.isHidden(range) && /^[\w-]+$/.exec(sourceText(range))?.[0];
    const redact = (text: string): string =>
      secrets.redact(word ? text.replace(/[\w-]+/g, (each) => (each === word ? "***" : each)) : text);
    return {
      ...diagnostic,
      summary: redact(summary),
      detail: redact(detail),
      values: values?.map(({ expression, value }) => ({
        expression: secrets.redact(expression),
        value: secrets.redact(value),
      })),
      range: range && file?.range(range.start, range.end),
    };
  }

  #file(file: SourceFile): MaskedFile {
    const masked = this.#files.get(file) ?? new MaskedFile(file, this.secrets);
    this.#files.set(file, masked);
    return masked;
  }
}

/** A configuration may spell a secret out, and a message quotes its lines. */
class MaskedFile extends SourceFile {
  readonly holdsCredentials: boolean;
  readonly #shown: SourceFile;

  constructor(
    private readonly original: SourceFile,
    private readonly secrets: Secrets,
  ) {
    super(original.name, original.text);
    this.#shown = new SourceFile(this.name, withoutCredentials(this.text, this.name.endsWith(".json")));
    this.holdsCredentials = this.#shown.text !== this.text;
  }

  isHidden({ start }: Range): boolean {
    return this.#shown.text[start] !== this.text[start];
  }

  override lineText(line: number): string {
    return this.secrets.blankOut(this.#shown.lineText(line));
  }

  override blockAt(offset: number): string | undefined {
    return this.original.blockAt(offset);
  }
}
