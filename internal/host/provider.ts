import { setMaxListeners } from "node:events";
import type { Mode } from "../addresses/resource.ts";
import { Failure } from "../platform/failure.ts";
import { errorMessage, messageOf } from "../providers/error-message.ts";
import type { ApplyReply, ApplyRequest, PlanReply, PlanRequest, Provider } from "../providers/provider.ts";
import type { RemoteObject, Reply, UpgradeRequest } from "../providers/provider.ts";
import { valueFromJson } from "../values/encodings/json.ts";
import { describeProblem } from "../values/problem.ts";
import { isWhollyKnown, NULL, type Value } from "../values/value.ts";
import { checkFacts, readFacts } from "./facts/index.ts";
import type { Machine } from "./machine.ts";
import type { Machines } from "./machines.ts";
import { checkFields } from "./resource/fields.ts";
import { applyResource, planResource, readResource } from "./resource/operations.ts";
import type { ResourceType } from "./resource/resource-type.ts";
import { checkReadOnly, valueTypeOf } from "./resource/values.ts";
import { checkSettings, readSettings, type Settings } from "./settings.ts";
import { RESOURCE_TYPES } from "./types/index.ts";

/** The engine asks only about types that the schema lists. */
const typeNamed = (name: string): ResourceType => RESOURCE_TYPES.get(name)!;

/** One configuration. It connects when a resource first needs it, so a dead host fails only its own resources. */
export class HostProvider implements Provider {
  readonly #interruption = new AbortController();
  #settings: Settings | undefined;
  #machine: Promise<Machine> | undefined;

  constructor(
    private readonly machines: Machines,
    private readonly isPlanning: boolean,
    private readonly passwords?: Set<string>,
  ) {
    // Every running command listens.
    setMaxListeners(0, this.#interruption.signal);
  }

  get parallelism(): number {
    return this.#settings?.parallelism ?? 1;
  }

  async validateConfig(config: Value): Promise<Reply> {
    return { messages: checkSettings(config) };
  }

  async validateResource(mode: Mode, name: string, config: Value): Promise<Reply> {
    if (mode === "data") return { messages: checkFacts(config).map(messageOf) };
    const type = typeNamed(name);
    const failures = [
      ...checkFields(type.fields, config),
      ...checkReadOnly(config),
      ...(type.validate?.(config) ?? []),
    ];
    return { messages: failures.map(messageOf) };
  }

  async configure(config: Value): Promise<Reply> {
    if (isWhollyKnown(config)) this.#settings = readSettings(config);
    const { sudo_password: password, private_key_passphrase: passphrase } = this.#settings?.ssh ?? {};
    for (const each of [password, passphrase]) if (each) this.passwords?.add(each);
    return { messages: [] };
  }

  async upgrade({ type, attributes }: UpgradeRequest): Promise<Reply & { value: Value }> {
    const value = valueFromJson(attributes, valueTypeOf(typeNamed(type)));
    if (value.kind !== "problem") return { messages: [], value };
    const detail = `The stored object is not a ${type}: ${describeProblem(value)}. A newer cairn may have written it.`;
    return { messages: [errorMessage("Invalid object in state", detail)], value: NULL };
  }

  read(type: string, current: RemoteObject): Promise<Reply & { result: RemoteObject }> {
    return this.#onMachine({ result: current }, async (machine) => ({
      messages: [],
      result: await readResource(typeNamed(type), machine, current),
    }));
  }

  plan(request: PlanRequest): Promise<PlanReply> {
    // Private data tells what cairn did to one thing, so the new object of a replacement starts without any.
    const prior = request.prior.value.kind === "null" ? { value: request.prior.value } : request.prior;
    return this.#onMachine({ planned: { value: NULL }, replacePaths: [] }, (machine) =>
      planResource(typeNamed(request.type), machine, { ...request, prior }),
    );
  }

  apply(request: ApplyRequest): Promise<ApplyReply> {
    // An argument that `ignore_changes` holds back must not reach the machine.
    const config = request.plannedConfig ?? request.config;
    return this.#onMachine({ result: { value: request.prior, private: request.planned.private } }, (machine) =>
      applyResource(typeNamed(request.type), machine, { ...request, config }),
    );
  }

  readData(_type: string, config: Value): Promise<Reply & { value: Value }> {
    return this.#onMachine({ value: NULL }, async (machine) => ({
      messages: [],
      value: await readFacts(machine, config),
    }));
  }

  async interrupt(): Promise<void> {
    this.#interruption.abort();
  }

  /** The connection belongs to the run, which may have another phase to come. */
  async close(): Promise<void> {}

  /** Turns a failure into a reply, with `failed` for its other fields. */
  async #onMachine<T extends Reply>(
    failed: NoInfer<Omit<T, "messages">>,
    act: (machine: Machine) => Promise<T>,
  ): Promise<T> {
    try {
      if (!this.#settings) {
        throw new Failure(
          "The machine is not known yet",
          "The host provider's configuration is known only after apply.",
        );
      }
      return await act(
        await (this.#machine ??= this.machines.open(this.#settings, this.#interruption.signal, this.isPlanning)),
      );
    } catch (error) {
      return { ...failed, messages: [messageOf(error)] } as unknown as T;
    }
  }
}
