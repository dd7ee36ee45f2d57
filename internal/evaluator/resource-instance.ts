import type { ProviderAddress } from "../addresses/provider.ts";
import { formatKey, formatResourceName, within } from "../addresses/resource.ts";
import type { InstanceAddress, InstanceKey, ObjectId } from "../addresses/resource.ts";
import type { Condition } from "../config/module.ts";
import { Diagnostics, isError } from "../diagnostics/diagnostic.ts";
import { decodeBody } from "../lang/decode.ts";
import { evaluate } from "../lang/evaluate.ts";
import { canHide } from "../lifecycle/hidden.ts";
import { schemaSensitivePaths } from "../lifecycle/sensitive.ts";
import { accept, type CallSubject, type Connection, type ObjectHandle } from "../objects/object.ts";
import { markLike } from "../objects/record.ts";
import type { Provider } from "../providers/provider.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import { convert } from "../values/convert.ts";
import { markPaths, unmarkDeep, withMarks } from "../values/marks.ts";
import { STRING } from "../values/type.ts";
import { EPHEMERAL, SENSITIVE, unknownValue, type Value } from "../values/value.ts";
import { addAsWarnings, judge } from "./conditions.ts";
import type { EvaluatorContext } from "./context.ts";
import type { Each } from "./expansion.ts";
import { failure, isFailure, type Failure } from "./failure.ts";
import type { ResourceNode } from "./graph/graph.ts";
import { nodeNames } from "./graph/referent.ts";
import type { ModuleScope } from "./module-scope.ts";
import { answered } from "./providers/functions.ts";

/** A resource block in one instance of its module. */
export interface ExpandedBlock {
  readonly kind: "block";
  readonly node: ResourceNode;
  readonly module: ModuleScope;
  readonly instances: ReadonlyMap<InstanceKey, ResourceInstance>;
}

/** Stands in for an instance of which nothing is known. */
export function unknownOf({ unknown, address }: ResourceInstance): Value {
  return address.mode === "ephemeral" ? withMarks(unknown, EPHEMERAL) : unknown;
}

/** One instance of a resource block. Its expressions may be evaluated once `Evaluator.waitFor` gives no failure. */
export class ResourceInstance {
  readonly address: InstanceAddress;
  /** Also the id of its current object. */
  readonly id: ObjectId;
  /** Its value, or what stands in for that while it has none. */
  latest?: Value;
  /** Why it has no value, once its block is done. */
  failure?: Failure;

  constructor(
    readonly node: ResourceNode,
    readonly module: ModuleScope,
    public each: Each,
    private readonly evaluator: EvaluatorContext,
  ) {
    const { mode, type, name } = node.resource;
    this.address = { module: module.address, mode, type, name, key: each.key };
    this.id = within(module.id, formatResourceName(node.resource) + formatKey(each.key)) as ObjectId;
  }

  get schema(): ResourceSchema {
    return this.evaluator.options.providers.schemaOf(this.node.provider.source, this.address)!;
  }

  get unknown(): Value {
    return unknownValue(impliedType(this.schema.block));
  }

  /** For the steps in `internal/objects`. */
  handle(connection: Connection): ObjectHandle {
    const { id, address, schema, node } = this;
    const meta = this.evaluator.providerMeta(node.config, connection.address.source);
    return { id, address, schema, connection, block: node.resource, meta };
  }

  /** For the messages of a provider that was given these values. */
  subject(...values: Value[]): CallSubject {
    return { address: this.id, block: this.node.resource, values };
  }

  /** Its arguments and blocks, with their marks; nothing after an error. */
  config(diagnostics: Diagnostics): Value | undefined | Promise<Value | undefined> {
    return answered(() => {
      const errors = diagnostics.errorsSeen;
      const { body, type, mode } = this.node.resource;
      const { block } = this.schema;
      const value = decodeBody(body, block, type, this.module.scope(this.each), diagnostics, {
        allowEphemeral: mode === "ephemeral",
      });
      return diagnostics.errorsSeen > errors ? undefined : value;
    });
  }

  /** The same, once the provider accepts it. The provider's messages go to `objections`. */
  async acceptedConfig(
    provider: Provider,
    diagnostics: Diagnostics,
    objections = diagnostics,
  ): Promise<Value | undefined> {
    const config = await this.config(diagnostics);
    return config && (await this.validate(provider, config, objections)) ? config : undefined;
  }

  async validate(provider: Provider, config: Value, diagnostics: Diagnostics): Promise<boolean> {
    const { mode, type } = this.address;
    const { block } = this.schema;
    // A plugin may log a sensitive argument from this call on. What only a flag hides may yet turn out to be no secret.
    const paths = canHide(block) ? [] : schemaSensitivePaths(block, config);
    const { secrets } = this.evaluator.options.expressionContext.functions;
    if (paths.length > 0) secrets?.learn(markPaths(config, paths, SENSITIVE));
    const reply = await this.evaluator.options.providers.limitValidation(this.node.provider.source, () =>
      provider.validateResource(mode, type, unmarkDeep(config)),
    );
    return reply.messages.length === 0 || accept(reply, this.subject(markLike(block, config, config)), diagnostics);
  }

  async connect(diagnostics: Diagnostics): Promise<Connection | Failure> {
    const { node, module, evaluator } = this;
    const address = node.provider.key
      ? await evaluator.unlessMissing(
          node,
          module,
          evaluator.options.defer ? failure(this.id, "provider") : undefined,
          (said) => answered(() => this.#keyedProvider(said)),
          diagnostics,
        )
      : node.providerAddress;
    return isFailure(address) ? address : evaluator.connect(address, this.address);
  }

  /** Whether no precondition is false. */
  checkPreconditions(diagnostics: Diagnostics): Promise<boolean> | boolean {
    return this.#check(this.node.resource.preconditions, "precondition", undefined, diagnostics);
  }

  checkPostconditions(self: Value, diagnostics: Diagnostics): Promise<boolean> | boolean {
    return this.#check(this.node.resource.postconditions, "postcondition", self, diagnostics);
  }

  /** A refresh-only run records what is there, so a false condition does not stop it. */
  async warnOfConditions(self: Value, diagnostics: Diagnostics): Promise<void> {
    const found = new Diagnostics();
    await this.checkPreconditions(found);
    await this.checkPostconditions(self, found);
    addAsWarnings(found, diagnostics);
  }

  /** A `check` block's data source fails its check and never the run, so errors become warnings and the verdict. */
  reportToCheck(found: Diagnostics): void {
    const { node, module } = this;
    const { graph, checks, diagnostics } = this.evaluator.options;
    addAsWarnings(found, diagnostics);
    const check = graph.modules.get(node.config)?.get(nodeNames.check(node.resource.check ?? ""));
    const messages = found.all.filter(isError).map(({ summary }) => summary);
    if (check && messages.length > 0) checks.record(check, within(module.id, check.name), { status: "fail", messages });
  }

  #keyedProvider(diagnostics: Diagnostics): ProviderAddress | Failure {
    const { call, expression } = this.node.provider.key!;
    const errors = diagnostics.errorsSeen;
    const scope = call ? this.module.enclosing(call).callerScope() : this.module.scope(this.each);
    const value = convert(evaluate(expression, scope, diagnostics), STRING);
    if (value.kind === "string" && !value.marks) return { ...this.node.providerAddress, key: value.value };
    if (diagnostics.errorsSeen > errors) return failure(this.id);
    if (value.kind === "unknown" && this.evaluator.options.defer) return failure(this.id, "provider");
    const detail = "The key must be a string that is known during the plan, and is neither sensitive nor ephemeral.";
    diagnostics.error("Invalid provider instance key", detail, expression.range);
    return failure(this.id);
  }

  #check(
    conditions: readonly Condition[],
    word: string,
    self: Value | undefined,
    diagnostics: Diagnostics,
  ): Promise<boolean> | boolean {
    if (conditions.length === 0) return true;
    return answered(() => {
      const verdict = judge(
        conditions,
        this.module.scope(this.each, self),
        diagnostics,
        ({ condition: { range } }, detail) => {
          diagnostics.add({ severity: "error", summary: `Resource ${word} failed`, detail, range, address: this.id });
        },
      );
      this.evaluator.options.checks.record(this.node, this.id, verdict);
      return verdict.status === "pass" || verdict.status === "unknown";
    });
  }
}
