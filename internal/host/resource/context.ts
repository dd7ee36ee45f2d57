import { Failure } from "../../platform/failure.ts";
import type { ChangeContext } from "../../providers/capabilities.ts";
import type { Value } from "../../values/value.ts";
import { Backups } from "../files/backups.ts";
import type { Machine } from "../machine.ts";
import { addressOf, Namespace } from "../namespace.ts";
import { NotReady } from "../system/system.ts";
import { decode, isGiven, type Arguments, type Fields } from "./fields.ts";
import { identityOf } from "./footprint.ts";
import { readPrivateData } from "./private-data.ts";
import type { ResourceContext, ResourceType } from "./resource-type.ts";
import { sameArguments } from "./values.ts";

interface ContextInput {
  /** Null for a resource that state does not have. */
  readonly prior: Value;
  /** Null for one that is to be deleted. */
  readonly wanted: Value;
  readonly config?: Value;
  readonly private: string | undefined;
  readonly request?: ChangeContext;
}

export interface OpenContext extends ResourceContext<Arguments<Fields>> {
  /** What is not there yet, in the order in which it was missed. */
  readonly postponed: NotReady[];
}

/** Every refresh, plan and apply starts here, so none can touch an object that state has on another machine. */
export async function openContext(type: ResourceType, machine: Machine, input: ContextInput): Promise<OpenContext> {
  const { prior, wanted, config, request } = input;
  const privateData = readPrivateData(input.private);
  const isNew = prior.kind === "null";
  if (!isNew) await checkMachine(type, machine, prior, privateData.machine_id);
  const postponed: NotReady[] = [];
  return {
    args: decode(type.fields, wanted.kind === "null" ? prior : wanted, config),
    get before() {
      return isNew ? undefined : decode(type.fields, prior);
    },
    machine,
    privateData,
    backups: new Backups(machine),
    isNew,
    edited: isNew || wanted.kind === "null" || !sameArguments(type, prior, wanted),
    refresh: request?.refresh ?? false,
    isGiven: (name) => config !== undefined && config.kind !== "null" && isGiven(config, name),
    isManaged: (claim) => request?.isManaged(claim) ?? false,
    wasManaged: (claim) => request?.wasManaged(claim) ?? false,
    managed: () => request?.managed?.() ?? new Set(),
    approved: request?.approved,
    postponed,
    postpone: (reason) => void postponed.push(reason),
    report: (label, line) => request?.report?.(label, line),
  };
}

/** Gives nothing, and notes why, where an earlier resource may yet supply what is missing. */
export async function ifReady<T>(context: ResourceContext, reading: Promise<T> | undefined): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof NotReady)) throw error;
    context.postpone(error);
    return undefined;
  }
}

async function checkMachine(type: ResourceType, machine: Machine, stored: Value, storedId?: string): Promise<void> {
  const { namespace } = machine;
  const was = new Namespace(addressOf(stored) ?? namespace.address, machine.local.folder);
  const refusal = (fact: string): Failure =>
    new Failure(
      "The object is on another machine",
      `${fact} Point the provider back at it, or run "cairn state rm" on the resource to manage it here instead.`,
    );
  if (was.address.machine !== namespace.address.machine || was.root !== namespace.root) {
    throw refusal(`State has it on ${was.name}, but the provider manages ${namespace.name}.`);
  }
  if (was.folder !== namespace.folder && identityOf(type, stored, was) !== identityOf(type, stored, namespace)) {
    throw refusal(`Its path starts at ${was.folder}, but this login starts at ${namespace.folder}.`);
  }
  const id = storedId && (await machine.id());
  if (id && id !== storedId) throw refusal(`${namespace.name} has another /etc/machine-id than state recorded.`);
}
