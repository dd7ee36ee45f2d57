// Temporal's SDK, which is large and so is installed apart from cairn.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { ClientConnectConfig } from "@temporalio/envconfig";
import manifest from "../../package.json" with { type: "json" };
import { causeOf, type Diagnostics } from "../diagnostics/diagnostic.ts";
import { attempt } from "../stack/files.ts";

/** Where cairn is, and which server it is to use. */
export interface Temporal {
  /** The default is that of the environment, or of its profile. */
  readonly address?: string;
  readonly environment: NodeJS.ProcessEnv;
  /** Packages are looked for as from these folders. The first is the one that cairn was built into. */
  readonly folders: readonly [string, ...string[]];
}

export interface Settings {
  readonly namespace: string;
  readonly options: ClientConnectConfig["connectionOptions"] & { readonly address: string };
}

interface Packages {
  "@temporalio/client": typeof import("@temporalio/client");
  "@temporalio/envconfig": typeof import("@temporalio/envconfig");
  "@temporalio/worker": typeof import("@temporalio/worker");
}

const FOR_A_COMMAND = ["@temporalio/client", "@temporalio/envconfig"] as const;
const FOR_A_WORKER = [...FOR_A_COMMAND, "@temporalio/worker"] as const;

export class Sdk {
  private constructor(private readonly files: ReadonlyMap<string, string>) {}

  /** Nothing after saying what to install. */
  static find({ folders }: Temporal, role: "command" | "worker", diagnostics: Diagnostics): Sdk | undefined {
    const names = role === "worker" ? FOR_A_WORKER : FOR_A_COMMAND;
    const files = new Map<string, string>();
    for (const name of names) {
      const candidates = folders.flatMap(
        (folder) => attempt(() => createRequire(join(folder, "x")).resolve(name)) ?? [],
      );
      const file = candidates.find((each) => versionAt(each) === manifest.peerDependencies[name]);
      if (file) files.set(name, file);
    }
    if (files.size === names.length) return new Sdk(files);
    const wanted = names.map((name) => `${name}@${manifest.peerDependencies[name]}`);
    const detail = `It is large, so cairn comes without it. Install these versions:\n\n  npm install -g ${wanted.join(" ")}`;
    return diagnostics.error("Temporal's SDK is not installed", detail);
  }

  load<Name extends keyof Packages>(name: Name): Packages[Name] {
    return this.requireFrom(name)(name) as Packages[Name];
  }

  /** For the packages that one of these brings along. */
  requireFrom(name: keyof Packages): NodeJS.Require {
    return createRequire(this.files.get(name) ?? "");
  }

  /** From Temporal's own environment variables and profiles. Nothing after an error. */
  settings({ address, environment }: Temporal, diagnostics: Diagnostics): Settings | undefined {
    const invalid = (detail: string): undefined => diagnostics.error("Invalid settings for Temporal", detail);
    const refused = UNSUPPORTED.find((name) => !/^(|0|false)$/i.test(environment[name] ?? ""));
    if (refused) return invalid(`cairn does not support ${refused}. Unset it.`);
    if (address?.includes("/") || address === "")
      return invalid("Write the address as HOST:PORT, as in -temporal=127.0.0.1:7233.");
    const config = this.load("@temporalio/envconfig");
    try {
      const profile = config.loadClientConfigProfile({ overrideEnvVars: environment as Record<string, string> });
      if (!profile.tls?.clientCert !== !profile.tls?.clientKey)
        return invalid("A client certificate and its key go together.");
      const { namespace = "default", connectionOptions: options } = config.toClientOptions(profile);
      const chosen = address ?? options.address;
      if (!chosen) return invalid("Name the server with -temporal=HOST:PORT, or in TEMPORAL_ADDRESS.");
      return { namespace, options: { ...options, address: chosen } };
    } catch (error) {
      // A parser's later lines quote the file, which may hold a key.
      return invalid(causeOf(error).replace(/\n.*/s, ""));
    }
  }
}

/** The SDK reads these, and then does nothing with them. */
const UNSUPPORTED = ["TEMPORAL_TLS_DISABLE_HOST_VERIFICATION", "TEMPORAL_CODEC_ENDPOINT", "TEMPORAL_CODEC_AUTH"];

/** Each of these packages has its entry point in `lib`. */
function versionAt(entry: string): string | undefined {
  const manifest = attempt(() => readFileSync(join(dirname(entry), "..", "package.json"), "utf8"));
  return manifest && (JSON.parse(manifest) as { version?: string }).version;
}

/** The SDK wraps what the server said in errors of its own. */
export function wordsOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  if (cause instanceof Error) return wordsOf(cause);
  return causeOf(error)
    .replace(/Status \{ code: \w+, message: "(.*?)", .*/s, "$1")
    .replace(/\.$/, "");
}

export function cannotConnect({ options }: Settings, error: unknown, diagnostics: Diagnostics): undefined {
  const advice =
    "TLS and keys are set with TEMPORAL_TLS, TEMPORAL_API_KEY and their like, and the namespace with TEMPORAL_NAMESPACE.";
  return diagnostics.error(`Cannot use Temporal at ${options.address}`, `${wordsOf(error)}.\n${advice}`);
}
