import { hash } from "node:crypto";
import type { Mode } from "../../addresses/resource.ts";
import { causeOf, isError } from "../../diagnostics/diagnostic.ts";
import { LANGUAGE_VERSION } from "../../diagnostics/version.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { getOrAdd } from "../../values/maps.ts";
import { indexStep } from "../../values/path.ts";
import { problem, type Problem } from "../../values/problem.ts";
import type { Type } from "../../values/type.ts";
import { NULL, nullValue, type Value } from "../../values/value.ts";
import { errorMessage } from "../error-message.ts";
import type { ApplyReply, ApplyRequest, EphemeralResources, Identity, MoveRequest, PlanReply } from "../provider.ts";
import type { ImportKey, ProviderActions } from "../provider.ts";
import type { PlanRequest, Provider, ProviderMessage, RemoteObject, Reply, UpgradeRequest } from "../provider.ts";
import {
  identityFromWire,
  identityToWire,
  isSameOnWire,
  jsonToWire,
  leaseFromWire,
  messagesFromWire,
  pathFromWire,
  privateFromWire,
  privateToWire,
  storedToWire,
  valueFromWire,
  valueToWire,
} from "./conversions.ts";
import type { WireIdentity, WireValue } from "./conversions.ts";
import { Fault, FAULT_SUMMARIES } from "./fault.ts";
import type { Connection } from "./process/connection.ts";
import * as methods from "./protocol/methods.ts";
import { NO_BYTES } from "./protocol/protobuf.ts";
import type { PluginSchema } from "./schema.ts";

interface WireObject {
  readonly value?: WireValue;
  /** Most answers repeat the value that was sent, which is then neither decoded nor compared again. */
  readonly known?: Value;
  readonly private?: Uint8Array;
  readonly identity?: WireIdentity;
}

type ValueReply = Reply & { readonly value: Value };
type ObjectReply = Reply & { readonly result: RemoteObject };

const capabilities = { writeOnlyAllowed: true };

type Diagnosed = Parameters<typeof messagesFromWire>[0];

/** Keeps an answer's errors and warnings for the reply, and returns the answer. */
type CollectMessages = <Answer extends Diagnosed>(answer: Answer) => Answer;

/** A `Provider` whose work a plugin process does. The process starts with the first call. */
export class PluginProvider implements Provider {
  readonly #reported = new WeakSet<Fault>();
  readonly #validations = new Map<string, Promise<Diagnosed>>();
  #started: Connection | undefined;
  #closed = false;

  constructor(
    private readonly name: string,
    private readonly schema: PluginSchema,
    private readonly start: () => Connection,
  ) {}

  validateConfig(config: Value): Promise<Reply> {
    return this.#messagesOf((plugin) => {
      const request = { config: this.#configToWire(config) };
      return this.#once("provider", request.config, () => plugin.call(methods.VALIDATE_PROVIDER, request));
    });
  }

  validateResource(mode: Mode, type: string, config: Value): Promise<Reply> {
    return this.#messagesOf((plugin) => {
      const request = {
        type,
        config: valueToWire(config, this.#typeOf(mode, type)),
        capabilities: mode === "managed" ? capabilities : undefined,
      };
      return this.#once(`${mode} ${type}`, request.config, () => plugin.call(methods.VALIDATE[mode], request));
    });
  }

  async configure(config: Value): Promise<Reply> {
    const reply = await this.#messagesOf((plugin) =>
      plugin.call(methods.CONFIGURE, { version: LANGUAGE_VERSION, config: this.#configToWire(config), capabilities }),
    );
    // A provider may check more once it is configured.
    this.#validations.clear();
    return reply;
  }

  upgrade(request: UpgradeRequest): Promise<ValueReply & { readonly identity?: Identity }> {
    const { type, schemaVersion: version } = request;
    return this.#reply<{ value: Value; identity?: Identity }>(
      { value: this.#absent("managed", type) },
      async (collect) => {
        const answer = collect(
          await this.#plugin.call(methods.UPGRADE, { type, version, stored: storedToWire(request) }),
        );
        const value = valueFromWire(answer.value, this.#typeOf("managed", type));
        return { value, identity: request.identity && (await this.#upgradeIdentity(type, request.identity, collect)) };
      },
    );
  }

  read(type: string, current: RemoteObject, meta?: Value): Promise<ObjectReply> {
    return this.#objectReply(type, async (collect) => {
      const request = { type, meta: this.#metaToWire(meta), capabilities, ...this.#objectToWire(type, current) };
      const answer = collect(await this.#plugin.call(methods.READ, request));
      return { known: isSameOnWire(answer.value, request.value) ? current.value : undefined, ...answer };
    });
  }

  async plan({ type, prior, proposed, config, meta }: PlanRequest): Promise<PlanReply> {
    const value = this.#absent("managed", type);
    if (proposed.kind === "null" && !this.schema.capabilities.planDestroy) {
      return { messages: [], planned: { ...prior, value }, replacePaths: [] };
    }
    return this.#reply<Omit<PlanReply, "messages">>({ planned: { value }, replacePaths: [] }, async (collect) => {
      const change = this.#changeToWire({
        type,
        prior: prior.value,
        planned: { ...prior, value: proposed },
        config,
        meta,
      });
      const answer = collect(await this.#plugin.call(methods.PLAN, { capabilities, ...change }));
      const known = isSameOnWire(answer.value, change.prior) ? prior.value : undefined;
      const replacePaths = (answer.replacePaths ?? []).map(pathFromWire);
      return { planned: this.#objectFromWire(type, { known, ...answer }), replacePaths, legacy: answer.legacy };
    });
  }

  async apply(request: ApplyRequest): Promise<ApplyReply> {
    let lost = false;
    const result: RemoteObject = { value: this.#absent("managed", request.type) };
    const reply = await this.#reply<Omit<ApplyReply, "messages">>({ result }, async (collect) => {
      const change = this.#changeToWire(request);
      await this.#plugin.usable();
      // From here until its answer is understood, anything may have become of the object.
      lost = true;
      const answer = collect(await this.#plugin.call(methods.APPLY, change));
      const applied = this.#objectFromWire(request.type, answer);
      lost = false;
      return { result: applied, legacy: answer.legacy };
    });
    return lost ? { ...reply, lost } : reply;
  }

  readData(type: string, config: Value, meta?: Value): Promise<ValueReply> {
    return this.#reply({ value: this.#absent("data", type) }, async (collect) => {
      const implied = this.#typeOf("data", type);
      const request = { type, config: valueToWire(config, implied), meta: this.#metaToWire(meta), capabilities };
      return { value: valueFromWire(collect(await this.#plugin.call(methods.READ_DATA, request)).value, implied) };
    });
  }

  import(type: string, { id, identity: value }: ImportKey): Promise<ObjectReply> {
    return this.#objectReply(type, async (collect) => {
      const schema = this.schema.identity(type);
      const identity = schema && value ? identityToWire({ version: schema.version, value }, schema) : undefined;
      const { objects = [] } = collect(await this.#plugin.call(methods.IMPORT, { type, id, identity, capabilities }));
      if (objects.length > 1)
        throw new Fault("unsupported", `found ${objects.length} objects, and an import takes one`);
      const [found = {}] = objects;
      if ((found.type ?? type) !== type) throw new Fault("response", `imported a ${found.type} in place of a ${type}`);
      return found;
    });
  }

  move({ type, from }: MoveRequest): Promise<ObjectReply> {
    return this.#objectReply(type, async (collect) => {
      if (!this.schema.capabilities.move) throw new Fault("unsupported", `cannot move a ${from.type} to a ${type}`);
      const request = {
        type,
        fromProvider: from.source,
        fromType: from.type,
        version: from.schemaVersion,
        stored: storedToWire(from),
        private: privateToWire(from.private),
        identity: from.identity && jsonToWire(from.identity.value),
        identityVersion: from.identity?.version,
      };
      return collect(await this.#plugin.call(methods.MOVE, request));
    });
  }

  async callFunction(name: string, args: readonly Value[]): Promise<Value | Problem> {
    const schema = this.schema.functions.get(name);
    if (!schema) return problem(`the provider ${this.name} has no function ${name}`);
    try {
      const encoded = args.map((value, at) =>
        valueToWire(value, (schema.parameters[at] ?? schema.variadic ?? value).type),
      );
      const { value, error } = await this.#plugin.call(methods.CALL_FUNCTION, { name, args: encoded });
      if (!error) return valueFromWire(value, schema.result);
      const blamed = error.argument !== undefined && args[error.argument] ? [indexStep(error.argument)] : [];
      return problem(error.text ?? "the provider gave no reason", blamed);
    } catch (error) {
      return problem(this.#faultMessage(error).detail);
    }
  }

  readonly ephemeral: EphemeralResources = {
    open: (type, config) =>
      this.#reply({ value: this.#absent("ephemeral", type), lease: {} }, async (collect) => {
        const implied = this.#typeOf("ephemeral", type);
        const request = { type, config: valueToWire(config, implied), capabilities };
        const answer = collect(await this.#plugin.call(methods.OPEN_EPHEMERAL, request));
        return { value: valueFromWire(answer.value, implied), lease: leaseFromWire(answer) };
      }),
    renew: (type, lease) =>
      this.#reply({ lease: { private: lease.private } }, async (collect) => {
        const request = { type, private: privateToWire(lease.private) };
        const renewed = leaseFromWire(collect(await this.#plugin.call(methods.RENEW_EPHEMERAL, request)));
        return { lease: { ...renewed, private: renewed.private ?? lease.private } };
      }),
    close: (type, lease) =>
      this.#messagesOf((plugin) =>
        plugin.call(methods.CLOSE_EPHEMERAL, { type, private: privateToWire(lease.private) }),
      ),
  };

  readonly actions: ProviderActions = {
    validate: (type, config) =>
      this.#messagesOf((plugin) => plugin.call(methods.VALIDATE_ACTION, this.#actionToWire(type, config))),
    plan: (type, config) =>
      this.#messagesOf((plugin) =>
        plugin.call(methods.PLAN_ACTION, { ...this.#actionToWire(type, config), capabilities }),
      ),
    invoke: (type, config, onProgress) =>
      this.#messagesOf(async (plugin) => {
        let end: Diagnosed | undefined;
        const request = { ...this.#actionToWire(type, config), capabilities };
        await plugin.stream(methods.INVOKE_ACTION, request, ({ progress, completed }) => {
          if (progress) onProgress(progress.message ?? "");
          end ??= completed;
        });
        // A provider that is asked to stop ends the stream without a word.
        if (!end) throw new Fault("call", `ended the action ${type} without saying whether it had succeeded`);
        return end;
      }),
  };

  async interrupt(): Promise<void> {
    // Whatever keeps the plugin from getting this also fails the calls under way, which report it.
    await this.#started?.call(methods.STOP, {}).catch(() => {});
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#started?.close();
  }

  get #plugin(): Connection {
    if (this.#closed) throw new Fault("call", "has been shut down");
    return (this.#started ??= this.start());
  }

  /** The result of `work` with the messages that it collected, or `failed` with the reason why there is none. */
  async #reply<Result extends object>(
    failed: Result,
    work: (collect: CollectMessages) => Promise<Result>,
  ): Promise<Reply & Result> {
    const messages: ProviderMessage[] = [];
    const collect: CollectMessages = (answer) => {
      for (const message of messagesFromWire(answer)) messages.push(message);
      return answer;
    };
    try {
      return { messages, ...(await work(collect)) };
    } catch (error) {
      // Beside an error of its own, a provider may send any value.
      const explained = error instanceof Fault && error.kind === "response" && messages.some(isError);
      return { messages: explained ? messages : [...messages, this.#faultMessage(error)], ...failed };
    }
  }

  #messagesOf(call: (plugin: Connection) => Promise<Diagnosed>): Promise<Reply> {
    return this.#reply({}, async (collect) => {
      collect(await call(this.#plugin));
      return {};
    });
  }

  /** The instances of a block, and the calls of a module, often have equal configurations. */
  #once(subject: string, { msgpack = NO_BYTES }: WireValue, validate: () => Promise<Diagnosed>): Promise<Diagnosed> {
    return getOrAdd(this.#validations, `${subject} ${hash("sha256", msgpack, "base64")}`, validate);
  }

  #objectReply(type: string, call: (collect: CollectMessages) => Promise<WireObject>): Promise<ObjectReply> {
    const result: RemoteObject = { value: this.#absent("managed", type) };
    return this.#reply({ result }, async (collect) => ({ result: this.#objectFromWire(type, await call(collect)) }));
  }

  /** One crash fails every call after it. Only the first message that is read shows the panic, as some never are. */
  #faultMessage(error: unknown): ProviderMessage {
    if (!(error instanceof Fault)) {
      return errorMessage("Internal error", `A call to ${this.name} met a bug in cairn: ${causeOf(error)}`);
    }
    let text: string | undefined;
    const describe = (): string => {
      text ??= error.describe(this.name, !this.#reported.has(error));
      this.#reported.add(error);
      return text;
    };
    return {
      severity: "error",
      summary: FAULT_SUMMARIES[error.kind],
      get detail() {
        return describe();
      },
      isFault: true,
    };
  }

  async #upgradeIdentity(type: string, stored: Identity, collect: CollectMessages): Promise<Identity | undefined> {
    const schema = this.schema.identity(type);
    if (!schema || schema.version === stored.version) return schema && stored;
    if (schema.version < stored.version) {
      const versions = `version ${schema.version} of this identity, and state has version ${stored.version}`;
      throw new Fault("unsupported", `knows ${versions}. Upgrade the provider`);
    }
    const request = { type, version: stored.version, stored: jsonToWire(stored.value) };
    return identityFromWire(collect(await this.#plugin.call(methods.UPGRADE_IDENTITY, request)).identity, schema);
  }

  #typeOf(mode: Mode, type: string): Type {
    const schema = this.schema.resource(mode, type);
    if (!schema) throw new Fault("unsupported", `has no type ${type}`);
    return impliedType(schema.block);
  }

  #absent(mode: Mode, type: string): Value {
    return this.schema.resource(mode, type) ? nullValue(this.#typeOf(mode, type)) : NULL;
  }

  #configToWire(config: Value): WireValue {
    return valueToWire(config, impliedType(this.schema.config));
  }

  #actionToWire(type: string, config: Value): { type: string; config: WireValue } {
    const schema = this.schema.action(type);
    if (!schema) throw new Fault("unsupported", `has no action ${type}`);
    return { type, config: valueToWire(config, impliedType(schema)) };
  }

  #metaToWire(meta: Value = NULL): WireValue | undefined {
    return this.schema.meta && valueToWire(meta, impliedType(this.schema.meta));
  }

  #changeToWire({ type, prior, planned, config, meta }: ApplyRequest): methods.Change {
    const implied = this.#typeOf("managed", type);
    return {
      type,
      prior: valueToWire(prior, implied),
      config: valueToWire(config, implied),
      meta: this.#metaToWire(meta),
      ...this.#objectToWire(type, planned),
    };
  }

  #objectToWire(type: string, object: RemoteObject): WireObject {
    return {
      value: valueToWire(object.value, this.#typeOf("managed", type)),
      private: privateToWire(object.private),
      identity: identityToWire(object.identity, this.schema.identity(type)),
    };
  }

  #objectFromWire(type: string, object: WireObject): RemoteObject {
    return {
      value: object.known ?? valueFromWire(object.value, this.#typeOf("managed", type)),
      private: privateFromWire(object.private),
      identity: identityFromWire(object.identity, this.schema.identity(type)),
    };
  }
}
