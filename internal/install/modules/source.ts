import { isAbsolute, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { DEFAULT_REGISTRY } from "../../addresses/provider.ts";
import { canonicalHost } from "../cli-config/config.ts";
import { Refusal } from "../failure.ts";

export interface RegistrySource {
  readonly kind: "registry";
  /** Absent when it is not written. */
  readonly host?: string;
  /** `namespace/name/system`. */
  readonly name: string;
  readonly subdirectory: string;
}

/** A repository, an archive or a folder, with any shorthand spelled out. */
export interface RemoteSource {
  readonly kind: "remote";
  /** What stood before `::`, or nothing. */
  readonly method: string;
  /** Without its query. */
  readonly url: string;
  readonly query: string;
  readonly subdirectory: string;
}

export type ModuleSource = RegistrySource | RemoteSource;

const NAME = "[0-9A-Za-z](?:[\\w-]{0,62}[0-9A-Za-z])?";
const REGISTRY = new RegExp(`^(?:([^/@\\s:]+\\.[^/@\\s:]+(?::\\d+)?)/)?(${NAME}/${NAME}/[0-9a-z]{1,64})$`);
const HOSTED = /^((?:github\.com|bitbucket\.org)\/[^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/;
/** OpenTofu records such an address with the bucket in the path. */
const BUCKET_FIRST = /^([^/]+)\.(s3(?:[.-][\w-]+)?\.amazonaws\.com)(?=\/)/;
const SCP_LIKE = /^([^@/:]+)@([^:/]+):\/?(.+)$/;

export const invalidSource = (problem: string): Refusal => new Refusal("Invalid module source", problem);

/** Reads any source but a local path. */
export function parseModuleSource(text: string): ModuleSource {
  const [, method = "", address = "", query = ""] = /^(?:([A-Za-z0-9]+)::)?([^?]*)(?:\?(.*))?$/s.exec(text) ?? [];
  const cut = address.indexOf("//", /^[a-z][\w+.-]*:\/\//i.exec(address)?.[0].length);
  const [base, subdirectory] = cut < 0 ? [address, ""] : [address.slice(0, cut), address.slice(cut + 2)];
  const remote = (detected: string, url: string, inside = ""): RemoteSource => {
    return { kind: "remote", method: method || detected, url, query, subdirectory: joinInside(inside, subdirectory) };
  };

  if (base.startsWith("-")) throw optionLike(base);
  const hosted = HOSTED.exec(base);
  if (hosted) return remote("git", `https://${hosted[1]}.git`, hosted[2]);
  const [, host, name] = (!method && !query && REGISTRY.exec(base)) || [];
  if (name)
    return { kind: "registry", host: host && canonicalHost(host), name, subdirectory: joinInside(subdirectory) };
  if (/^[a-z][\w+.-]*:\/\//i.test(base)) return remote("", base);
  const [, user, server, path] = SCP_LIKE.exec(base) ?? [];
  if (user === "git" || (user && method === "git")) return remote("git", `ssh://${user}@${server}/${path}`);
  if (isAbsolute(base)) return remote("", pathToFileURL(base).href);
  if (/\.amazonaws\.com\//.test(base)) return remote("s3", `https://${base.replace(BUCKET_FIRST, "$2/$1")}`);
  if (/googleapis\.com\//.test(base)) return remote("gcs", `https://${base}`);
  throw invalidSource(
    `"${withoutSecrets(text)}" is not a registry address (NAMESPACE/NAME/SYSTEM), a URL or a local path. ` +
      'A local path starts with "./" or "../".',
  );
}

export function optionLike(text: string): Refusal {
  return invalidSource(`"${withoutSecrets(text)}" starts with a dash, so git would read it as an option.`);
}

/** Joins paths within a package. The package's root is the empty string. */
export function joinInside(...parts: readonly string[]): string {
  const path = posix.join(".", ...parts).replace(/\/$/, "");
  if (/^\.\.(\/|$)/.test(path)) throw invalidSource(`The subdirectory "${path}" leads outside its package.`);
  return path === "." ? "" : path;
}

/** As OpenTofu records it in the manifest. */
export function formatModuleSource(source: ModuleSource): string {
  const inside = source.subdirectory && `//${source.subdirectory}`;
  if (source.kind === "registry") return `${source.host ?? DEFAULT_REGISTRY}/${source.name}${inside}`;
  return `${source.method && `${source.method}::`}${source.url}${inside}${source.query && `?${source.query}`}`;
}

/** For messages: URLs lose their credentials, and every query value that could be a key or a signature. */
export function withoutSecrets(text: string): string {
  return text
    .replace(/(?<=:\/\/)(?!git@)[^/\s]*@/g, "***@")
    .replace(/(?<=[?&])(?!(?:ref|depth|archive|checksum|tag|digest|region)=)([^=&\s]+)=[^&\s]*/g, "$1=***");
}
