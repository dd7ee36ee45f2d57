import { compareStrings } from "./order.ts";
import { quote } from "./quote.ts";

/** A number under `count`, a string under `for_each`, and otherwise nothing. */
export type InstanceKey = number | string | undefined;

/** The names of the module calls that lead to a module. */
export type ModulePath = readonly string[];

/** One instance of a module: each call on the way, with its key. */
export type ModuleInstance = readonly { readonly name: string; readonly key: InstanceKey }[];

export type Mode = "managed" | "data" | "ephemeral";

export interface ResourceName {
  readonly mode: Mode;
  readonly type: string;
  readonly name: string;
}

/** A `resource` or `data` block, whatever its instances. */
export interface BlockAddress extends ResourceName {
  readonly module: ModulePath;
}

export interface InstanceAddress extends ResourceName {
  readonly module: ModuleInstance;
  readonly key: InstanceKey;
}

/** An instance's current object, or with `deposed` an old one that still awaits its delete. */
export interface ObjectAddress extends InstanceAddress {
  readonly deposed?: string;
}

/** A module, or with `resource` a resource in it. Whatever has no key stands for all its instances. */
export interface AddressPattern {
  readonly module: ModuleInstance;
  readonly resource?: ResourceName & { readonly key: InstanceKey };
}

/** An address as text. The brands keep one kind from being looked up in a map of another. */
export type BlockId = string & { readonly brand: "block" };
export type InstanceId = string & { readonly brand: "instance" };
export type ObjectId = string & { readonly brand: "object" };

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return typeof key === "number" ? `[${key}]` : `[${quote(key)}]`;
}

/** Where many stacks are shown together, an address starts with this, as in `network:aws_vpc.main`. */
export const stackStep = (stack: string): ModuleInstance[number] => ({ name: `${stack}:`, key: undefined });

export function addressIn<T extends { readonly module: ModuleInstance }>(stack: string, address: T): T {
  return { ...address, module: [stackStep(stack), ...address.module] };
}

export const inStackId = <T extends string>(stack: string, id: T): T => `${stack}:${id}` as T;

/** No module's name can end so. */
const isStackStep = (name: string): boolean => name.endsWith(":");

export function stackOf({ module: [first] }: { readonly module: ModuleInstance }): string | undefined {
  return first && isStackStep(first.name) ? first.name.slice(0, -1) : undefined;
}

const withCall = (module: string, name: string): string =>
  isStackStep(name) ? name : within(module, `module.${name}`);

const moduleTexts = new WeakMap<ModuleInstance, string>();

/** As in `module.a[0].module.b`; empty for the root. */
export function formatModule(module: ModuleInstance): string {
  if (module.length === 0) return "";
  let text = moduleTexts.get(module);
  if (text === undefined) {
    moduleTexts.set(
      module,
      (text = module.reduce((outer, { name, key }) => withCall(outer, name) + formatKey(key), "")),
    );
  }
  return text;
}

export function formatModulePath(path: ModulePath): string {
  return path.reduce(withCall, "");
}

/** As in `aws_vpc.main` or `data.aws_ami.base`. */
export function formatResourceName({ mode, type, name }: ResourceName): string {
  return mode === "managed" ? `${type}.${name}` : `${mode}.${type}.${name}`;
}

/** Puts a formatted module before a name inside it. */
export function within(module: string, name: string): string {
  return module === "" || isStackStep(module) ? module + name : `${module}.${name}`;
}

export function blockId(address: BlockAddress): BlockId {
  return within(formatModulePath(address.module), formatResourceName(address)) as BlockId;
}

/** A block in one instance of its module, without a key of its own. */
export function formatResource(address: Omit<InstanceAddress, "key">): string {
  return within(formatModule(address.module), formatResourceName(address));
}

export function instanceId(address: InstanceAddress): InstanceId {
  return (formatResource(address) + formatKey(address.key)) as InstanceId;
}

/** One step asks for the same id many times, and each new string would be hashed, and kept as a key, by itself. */
let latest: { readonly address: ObjectAddress; readonly id: ObjectId } | undefined;

export function objectId(address: ObjectAddress): ObjectId {
  if (latest?.address === address) return latest.id;
  const instance: string = instanceId(address);
  const id = (address.deposed === undefined ? instance : `${instance} (deposed object ${address.deposed})`) as ObjectId;
  latest = { address, id };
  return id;
}

export function formatPattern({ module, resource }: AddressPattern): string {
  return resource ? instanceId({ ...resource, module }) : formatModule(module);
}

/** Whether the address is what the pattern names, or is inside it. */
export function covers({ module, resource }: AddressPattern, address: InstanceAddress): boolean {
  const inside = isInside(address.module, { module });
  if (!inside || !resource) return inside;
  const named = resource.mode === address.mode && resource.type === address.type && resource.name === address.name;
  return named && module.length === address.module.length && fits(resource.key, address.key);
}

const fits = (wanted: InstanceKey, key: InstanceKey): boolean => wanted === undefined || wanted === key;

/** Whether a module instance is one that the pattern's modules name, or below one. */
export function isInside(instance: ModuleInstance, { module }: AddressPattern): boolean {
  return module.every(({ name, key }, at) => instance[at]?.name === name && fits(key, instance[at].key));
}

export function blockOf({ module, mode, type, name }: InstanceAddress): BlockAddress {
  return { module: module.map((call) => call.name), mode, type, name };
}

export function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return compareStrings(a, b);
  const rank = (key: InstanceKey): number => (key === undefined ? 0 : typeof key === "number" ? 1 : 2);
  return rank(a) - rank(b);
}

/** Shallower modules first. */
function compareModules(a: ModuleInstance, b: ModuleInstance): number {
  if (a === b || a.length !== b.length) return a.length - b.length;
  for (let depth = 0; depth < a.length; depth++) {
    const order = compareStrings(a[depth]!.name, b[depth]!.name) || compareKeys(a[depth]!.key, b[depth]!.key);
    if (order !== 0) return order;
  }
  return 0;
}

/** The order in which plans and state list objects. */
export function compareAddresses(a: ObjectAddress, b: ObjectAddress): number {
  return (
    compareModules(a.module, b.module) ||
    compareStrings(a.mode, b.mode) ||
    compareStrings(a.type, b.type) ||
    compareStrings(a.name, b.name) ||
    compareKeys(a.key, b.key) ||
    compareStrings(a.deposed ?? "", b.deposed ?? "")
  );
}
