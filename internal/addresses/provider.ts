import { formatKey, formatModulePath, within, type ModulePath } from "./resource.ts";

/** `host/namespace/type`, in lower case. */
export type ProviderSource = string & { readonly brand: "provider" };

export const DEFAULT_REGISTRY = "registry.opentofu.org";
export const TERRAFORM_REGISTRY = "registry.terraform.io";

export const TERRAFORM_PROVIDER = "terraform.io/builtin/terraform" as ProviderSource;
export const HOST_PROVIDER = "terraform.io/builtin/host" as ProviderSource;

/** One configuration of a provider. `key` picks an instance of a block with `for_each`. */
export interface ProviderAddress {
  readonly module: ModulePath;
  readonly source: ProviderSource;
  readonly alias?: string;
  readonly key?: string;
}

const NAME = "[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?";
const SOURCE = new RegExp(`^(?:(?:([a-z0-9][a-z0-9.-]*(?::\\d+)?)/)?(${NAME})/)?(${NAME})$`);

/** Reads `[[host/]namespace/]type`. */
export function parseProviderSource(text: string): ProviderSource | undefined {
  const [, host = DEFAULT_REGISTRY, namespace = "hashicorp", type] = SOURCE.exec(text.toLowerCase()) ?? [];
  return type === undefined ? undefined : (`${host}/${namespace}/${type}` as ProviderSource);
}

/** The provider that a local name means when `required_providers` does not say. */
export function impliedProviderSource(localName: string): ProviderSource {
  if (localName === "terraform") return TERRAFORM_PROVIDER;
  if (localName === "host") return HOST_PROVIDER;
  return `${DEFAULT_REGISTRY}/hashicorp/${localName.toLowerCase()}` as ProviderSource;
}

export function isBuiltIn(source: ProviderSource): boolean {
  return source.startsWith("terraform.io/builtin/");
}

export function providerType(source: ProviderSource): string {
  return source.slice(source.lastIndexOf("/") + 1);
}

const providerTexts = new WeakMap<ProviderAddress, string>();

/** As state writes it: `module.a.provider["registry.opentofu.org/hashicorp/aws"].east`. */
export function formatProvider(address: ProviderAddress): string {
  let text = providerTexts.get(address);
  if (text === undefined) {
    const { module, source, alias, key } = address;
    const local = `provider["${source}"]${alias === undefined ? "" : `.${alias}`}${formatKey(key)}`;
    providerTexts.set(address, (text = within(formatModulePath(module), local)));
  }
  return text;
}
