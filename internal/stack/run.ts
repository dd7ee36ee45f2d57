// What one call on a stack works with. `stack.ts` puts it together, and nothing else does.
import type { ProviderSource } from "../addresses/provider.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { LeftBehind } from "../lang/functions/context.ts";
import type { Listener } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import type { Codec } from "../platform/codec.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import type { RemoteOutputs } from "../providers/builtin/remote-state.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { LockOptions, StateStore } from "../state/backend.ts";
import type { Storage } from "../state/storage.ts";
import type { Secrets } from "../values/secrets.ts";
import type { Files } from "./files.ts";
import type { Interruption } from "./interruption.ts";
import type { Masker } from "./masking.ts";
import type { MovedFile } from "./moved-file.ts";
import type { Shared } from "./shared.ts";
import type { Ask, Inputs, VariableSource } from "./variables.ts";

/** What stands in for the process during a run: the stack's folder, environment and log, and the run's own secrets. */
export interface RunContext extends RunEnvironment {
  /** What `path.cwd` gives: the folder that cairn was started in, before `-chdir`. */
  readonly startDirectory: string;
  /** What `init` leaves behind: `.terraform`, or `TF_DATA_DIR`. It is relative when that is. */
  readonly dataDirectory: string;
  /** For what can be rebuilt, shared by all runs of one user. */
  readonly cacheDirectory: string;
  /** The secrets that are known so far, and what takes them out of all that is shown. */
  readonly secrets: Secrets;
  readonly mask: Masker;
  /** Those that providers have been given to log in with, which a saved plan does not keep. */
  readonly passwords: Set<string>;
  /** Set by the first call that reads or writes a state or a plan. */
  readonly encryption: { settled?: Encryption };
  /** These two are there in a run of many stacks. The states upstream are by their `stateId`. */
  readonly shared?: Shared;
  readonly upstream?: Map<string, UpstreamState>;
  /** On a worker. */
  readonly leftBehind?: LeftBehind;
  /** Takes the plugins' log entries, where `TF_LOG` asks for them and no file takes them. */
  readonly log?: (text: string) => void;
}

/** What a `terraform_remote_state` gets in place of a stored state. */
export interface UpstreamState extends Required<RemoteOutputs> {
  /** Those that stand in the values, which have no marks. */
  readonly secrets: readonly string[];
}

/** Asks for a new plan under the same lock, once a file with `moved` blocks has been added to the root module. */
export interface PlanAgain {
  readonly added: MovedFile;
}

/** A codec is absent where nothing is encrypted. */
export interface Encryption {
  readonly state?: Codec;
  readonly plan?: Codec;
  /** For a `terraform_remote_state`, by its name as `remote_state_data_source` spells it. */
  remote?(name: string): Codec | undefined;
  /** The key providers' passphrases and tokens, and where the configuration may spell them out. */
  readonly secrets?: readonly string[];
  readonly secretRanges?: readonly Range[];
  /** What the settings refer to, by way of locals too, as in `var.passphrase`. */
  readonly references?: ReadonlySet<string>;
  /** Those of them that a passphrase or a token is made of. */
  readonly secretReferences?: ReadonlySet<string>;
  /** The variables, if they were read only for this. A pipe can be read once, and a question is asked once. */
  readonly inputs?: Inputs;
}

/** How a caller follows a run, and has its say in it. */
export interface Hooks {
  /** Secrets are already masked. */
  readonly onEvent?: Listener;
  /** Sentences for a person, such as why the run is waiting. */
  readonly onNotice?: (text: string, stack?: string) => void;
  /** Without it, a variable that has no value is an error. */
  readonly ask?: Ask;
  /** The approval. It gives the plan to apply, perhaps with changes left out, or nothing, and ends on `stop`. */
  readonly beforeApply?: (plan: Plan, stop: AbortSignal) => Promise<Plan | PlanAgain | undefined>;
  /** Surrounds each plan, and each apply, which has a `plan`. `objects` is how many the state holds. */
  readonly aroundPhase?: <T>(
    phase: { readonly plan?: Plan; readonly objects: number },
    work: () => Promise<T>,
  ) => Promise<T>;
}

/** Where the state is, if not in the folder's backend, and how it is held. */
export interface StateOptions {
  readonly file?: string;
  /** An apply works on a copy of the state in this file. */
  readonly out?: string;
  /** Where a local state's backup goes, or `-` for none. */
  readonly backup?: string;
  readonly storage?: Storage;
  readonly codec?: Codec;
  readonly wrap?: (store: StateStore) => StateStore;
  readonly lock: Pick<LockOptions, "lock" | "timeoutMilliseconds" | "owner">;
}

/** Which test files a call reads. */
export interface TestSelection {
  /** Where they are, beside the working folder. The default is `tests`. */
  readonly directory?: string;
  /** Only these files. */
  readonly filters?: readonly string[];
  /** None at all. */
  readonly skip?: boolean;
}

export interface Run {
  readonly context: RunContext;
  readonly diagnostics: Diagnostics;
  readonly files: Files;
  readonly variables: readonly VariableSource[];
  readonly policyFolders: readonly string[];
  readonly tests: TestSelection;
  /** These take the place of the installed or built-in providers of the same name. */
  readonly packages: ReadonlyMap<ProviderSource, ProviderPackage>;
  readonly state: StateOptions;
  readonly parallelism: number;
  /** Unless it is, a plan reads as many objects at once as the API takes well. */
  readonly isParallelismGiven: boolean;
  readonly interruption: Interruption;
  readonly drain?: AbortSignal;
  readonly hooks: Hooks;
}
