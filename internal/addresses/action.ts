import { splitModule } from "./parse.ts";
import { formatKey, formatModule, within, type InstanceKey, type ModuleInstance } from "./resource.ts";

export interface ActionName {
  readonly type: string;
  readonly name: string;
}

export interface ActionAddress extends ActionName {
  readonly module: ModuleInstance;
  readonly key: InstanceKey;
}

export function formatActionName({ type, name }: ActionName): string {
  return `action.${type}.${name}`;
}

export function parseActionAddress(text: string): ActionAddress | undefined {
  const { module = [], rest: [word, type, action, extra] = [] } = splitModule(text) ?? {};
  if (word?.name !== "action" || !type || !action || extra || (word.key ?? type.key) !== undefined) return undefined;
  return { module, type: type.name, name: action.name, key: action.key };
}

export function formatAction(address: ActionAddress): string {
  return within(formatModule(address.module), formatActionName(address) + formatKey(address.key));
}
