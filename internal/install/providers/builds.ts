// A provider's builds: how they are named on disk, and what a registry or a mirror says of one.
import { statSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_REGISTRY, providerType, type ProviderSource } from "../../addresses/provider.ts";
import type { Request } from "../../platform/http/request.ts";
import { namesIn } from "../files.ts";

/** One build of a provider. `platform` is in Go's words, as in `linux_amd64`. */
export interface Build {
  readonly source: ProviderSource;
  readonly version: string;
  readonly platform: string;
}

const GO_NAMES: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris", x64: "amd64", ia32: "386" };

export const THIS_PLATFORM = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join("_");

export const PLATFORM = /^[a-z0-9]+_[a-z0-9]+$/;

/** Versions become folder names, so nothing else may pass for one. */
export const VERSION = /^\d+\.\d+\.\d+(?:-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/;

/** Data folders, plugin caches and mirrors all share this layout. */
export function unpackedPath(root: string, { source, version, platform }: Build): string {
  return join(root, source, version, platform);
}

export function packedName({ source, version, platform }: Build): string {
  return `terraform-provider-${providerType(source)}_${version}_${platform}.zip`;
}

export function executableIn(folder: string, source: ProviderSource): string | undefined {
  const prefix = `terraform-provider-${providerType(source)}`;
  return namesIn(folder)
    .filter((name) => name.startsWith(prefix) && /^(?:$|[_.])/.test(name.slice(prefix.length)))
    .map((name) => join(folder, name))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** As people write it, without the default registry. */
export function shortSource(source: string): string {
  return source.startsWith(`${DEFAULT_REGISTRY}/`) ? source.slice(DEFAULT_REGISTRY.length + 1) : source;
}

/** Where one build can be had, and what its origin says of it. */
export interface Offer {
  readonly location:
    | { readonly kind: "folder" | "zip"; readonly path: string }
    | { readonly kind: "url"; readonly url: URL | Request };
  /** The package must match one of these, if there are any. */
  readonly hashes: readonly string[];
  /** Hashes for the lock file, on the origin's word. A registry gives those of every platform. */
  readonly vouched: readonly string[];
  /** Completes "Installed NAME (...)". */
  readonly trust: string;
}

export interface Listing {
  readonly versions: readonly string[];
  /** What a registry wants its users to know, such as that the provider has moved. */
  readonly warnings?: readonly string[];
}

/** A registry or a mirror. Each method gives nothing for what it does not have. */
export interface Origin {
  /** For messages. */
  name(source: ProviderSource): string;
  list(source: ProviderSource): Promise<Listing | undefined>;
  offer(build: Build): Promise<Offer | undefined>;
}
