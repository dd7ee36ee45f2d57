// The `oci_credentials` and `oci_default_credentials` blocks.
import { dirname, resolve } from "node:path";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { invalidSetting, named, valuesOf, type Setting } from "./settings.ts";

export type OciLogin =
  | { readonly username: string; readonly password: string }
  | { readonly accessToken?: string; readonly refreshToken: string };

export interface OciCredentials {
  /** A registry, perhaps with the first steps of a repository's name. The empty string stands for all. */
  readonly prefix: string;
  readonly source: OciLogin | { readonly helper: string };
}

export interface OciConfig {
  readonly credentials: readonly OciCredentials[];
  /** Docker-style configuration files. Absent where the usual ones count. */
  readonly files?: readonly string[];
}

const HELPER = "docker_credentials_helper";
const [DISCOVER, FILES] = ["discover_ambient_credentials", "docker_style_config_files"];

export function decodeOci(settings: readonly Setting[], directory: string): OciConfig {
  const credentials = named(settings, "oci_credentials").flatMap(({ children }) => children.map(decodeCredentials));
  const [defaults, repeated] = named(settings, "oci_default_credentials");
  if (!defaults) return { credentials };
  if (repeated) throw invalidSetting(repeated.where, `oci_default_credentials is already set at ${defaults.where}.`);
  const { children, where } = defaults;
  expectOnly([DISCOVER, FILES, HELPER], children);
  const folder = dirname(resolve(directory, where.replace(/:\d+$/, "")));
  const files = named(children, FILES)[0]?.values.map((path) => resolve(folder, path));
  return {
    credentials: [...credentials, ...valuesOf(children, HELPER).map((helper) => ({ prefix: "", source: { helper } }))],
    files: valuesOf(children, DISCOVER).includes("false") ? [] : files,
  };
}

function decodeCredentials({ name: prefix, children, where }: Setting): OciCredentials {
  const names = ["username", "password", "access_token", "refresh_token", HELPER];
  expectOnly(names, children);
  if (!/^[\w.-]+(?::\d+)?(?:\/[\w.-]+)*$/.test(prefix))
    throw invalidSetting(where, 'Label oci_credentials with a registry, as in "example.com" or "example.com/team".');
  const [username, password, accessToken, refreshToken, helper] = names.map((name) => valuesOf(children, name)[0]);
  if (username && password && children.length === 2) return { prefix, source: { username, password } };
  if (accessToken && refreshToken && children.length === 2) return { prefix, source: { accessToken, refreshToken } };
  if (helper && children.length === 1) return { prefix, source: { helper } };
  throw invalidSetting(where, `Set username and password, or access_token and refresh_token, or ${HELPER}.`);
}

function expectOnly(names: readonly string[], settings: readonly Setting[]): void {
  const stray = settings.find(({ name }) => !names.includes(name));
  if (stray) throw invalidSetting(stray.where, `"${stray.name}" is not expected here.${didYouMean(stray.name, names)}`);
}
