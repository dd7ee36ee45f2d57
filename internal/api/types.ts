// The public types. The build ships this text as the package's declarations, so it holds only types and imports nothing.

declare global {
  /** Merges with the real one, and stands in for it in a project that has neither Node's types nor the DOM's. */
  interface AbortSignal {
    readonly aborted: boolean;
  }
}

/** A root module with its state. A call takes the lock and starts the providers, and lets go of both before it ends. */
export interface Stack {
  /** Installs modules and providers, and sets up the backend. */
  init(options?: InitOptions): Promise<Result>;
  /** Checks the configuration without reading the state. */
  validate(options?: ValidateOptions): Promise<Result>;
  /** Runs the test files, each on a state of its own. It is `ok` if every run passes. */
  test(options?: TestOptions): Promise<Result<{ files: readonly TestFileResult[] }>>;
  /** Finds what would change, and changes nothing. */
  plan(options?: PlanOptions): Promise<Result<{ plan: Plan }>>;
  /** Carries out a plan of this stack, unless the state has changed since it was made. */
  apply(plan: Plan, options?: ApplyOptions): Promise<Result<Applied>>;
  /** Reads the outputs from the state. */
  outputs(options?: CallOptions): Promise<Result<{ outputs: Outputs }>>;
  /** Stops the calls that are running, as their `signal` would, and waits for them. Later calls fail. */
  close(): Promise<void>;
}

/** All the stacks under one folder, as `-all` finds them. */
export interface Stacks {
  /** Upstream first. */
  list(options?: CallOptions & StacksOptions): Promise<Result<{ stacks: readonly ListedStack[] }>>;
  init(options?: InitOptions & StacksOptions): Promise<Result>;
  validate(options?: ValidateOptions & StacksOptions): Promise<Result>;
  /** Plans each stack on the planned outputs of those upstream. It is not `ok` if one fails, and still has the others. */
  plan(options?: StacksPlanOptions): Promise<Result<{ plan: StacksPlan }>>;
  /** Applies nothing unless every state is as it was planned on. A stack that fails skips only those that wait for it. */
  apply(
    plan: StacksPlan,
    options?: ApplyOptions & Pick<StacksOptions, "stackParallelism">,
  ): Promise<Result<StacksApplied>>;
  /** Stops the calls that are running, as their `signal` would, and waits for them. Later calls fail. */
  close(): Promise<void>;
}

export interface StacksOptions {
  /** Take only the stacks of these names, in which `*` is any text. */
  readonly stacks?: readonly string[];
  /** Take only the stacks that differ from this git commit, and those downstream. */
  readonly changed?: string;
  /** How many stacks are at work at once. The default is 8. */
  readonly stackParallelism?: number;
}

export interface StacksPlanOptions
  extends CallOptions, ApplyOptions, StacksOptions, Pick<PlanOptions, "mode" | "refresh"> {}

export interface ListedStack {
  readonly name: string;
  readonly directory: string;
  readonly dependsOn: readonly string[];
}

export interface StacksPlan {
  readonly hasChanges: boolean;
  /** By name, upstream first. One that is `stored` was not selected, and its stored outputs were used. */
  readonly stacks: Readonly<
    Record<
      string,
      | { readonly status: "planned"; readonly plan: Plan }
      | { readonly status: "stored" | "failed" | "skipped" | "deferred"; readonly because?: string }
    >
  >;
  /** Across the stacks. Each address starts with its stack, as in `network:aws_vpc.main`. */
  readonly rootCauses: readonly RootCause[];
}

export interface StacksApplied {
  /** False while work is left in any stack. Plan and apply again. */
  readonly complete: boolean;
  /** `because` is the stack that held it up. One whose apply did not begin has no resources and no outputs. */
  readonly stacks: Readonly<
    Record<
      string,
      Applied & { readonly status: "applied" | "failed" | "skipped" | "deferred"; readonly because?: string }
    >
  >;
}

export interface StackOptions {
  /** The folder of the root module. Every other relative path starts there. */
  readonly directory: string;
  /** The whole environment, for providers, provisioners and backends too. The default is a copy of the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Hears of the progress of every plan and apply. */
  readonly onEvent?: (event: StackEvent) => void;
}

export interface CallOptions {
  /** They win over `varFiles`, which win over `terraform.tfvars` and `TF_VAR_name`. */
  readonly variables?: Readonly<Record<string, Value | undefined>>;
  readonly varFiles?: readonly string[];
  /** Stops the call as Ctrl-C stops the command. What was done is recorded, and the call fails. */
  readonly signal?: AbortSignal;
}

export interface TestFileOptions {
  /** Where test files are, beside the stack's directory. The default is `tests`. */
  readonly testDirectory?: string;
}

export interface InitOptions extends CallOptions, TestFileOptions {
  /** Choose the newest versions that the constraints allow. */
  readonly upgrade?: boolean;
  /** Take providers only from these folders. */
  readonly pluginDirectories?: readonly string[];
  /** Fail where the dependency lock file would change. */
  readonly readonlyLockFile?: boolean;
  /** Settings for the backend, each `name=value` or the path of a file. */
  readonly backendConfig?: readonly string[];
  /** Accept a changed backend, and copy no state to it. */
  readonly reconfigure?: boolean;
}

export interface PolicyOptions {
  /** Folders of `policy` blocks, which hold beside those of the root module. A plan keeps those that it was made with. */
  readonly policyDirectories?: readonly string[];
}

export interface ValidateOptions extends CallOptions, PolicyOptions, TestFileOptions {
  /** With `false`, leave the test files unread. */
  readonly tests?: boolean;
}

export interface TestOptions extends CallOptions, PolicyOptions, TestFileOptions {
  /** Run only these test files. */
  readonly filters?: readonly string[];
  /** How many operations of a run, and how many files, go at once. The default is 10. */
  readonly parallelism?: number;
}

export interface TestResult {
  /** `fail` is for a false assertion, and `error` for all else that goes wrong. */
  readonly status: "pass" | "fail" | "error" | "skip";
  /** A file's are those of its cleanup. */
  readonly diagnostics: readonly Diagnostic[];
}

export interface TestFileResult extends TestResult {
  readonly path: string;
  readonly runs: readonly (TestResult & { readonly name: string })[];
}

export interface ApplyOptions extends PolicyOptions {
  /** Stops the call as Ctrl-C stops the command. What was done is recorded, and the call fails. */
  readonly signal?: AbortSignal;
  /** How many operations run at once. The default is 10, and more reads while an API stays quick. */
  readonly parallelism?: number;
  /** How long to wait for a state that another run has locked. The default is 0. */
  readonly lockTimeoutMilliseconds?: number;
}

export interface PlanOptions extends CallOptions, ApplyOptions {
  readonly mode?: "normal" | "destroy" | "refresh-only";
  /** Plan only these resources or modules, and what they need. */
  readonly targets?: readonly string[];
  /** Plan all but these, and what needs them. */
  readonly excludes?: readonly string[];
  /** Plan only the resources on the machines whose provider key or SSH host matches, and what they need. */
  readonly limit?: readonly string[];
  /** Replace these instances, even if they have no change. */
  readonly replace?: readonly string[];
  /** With `false`, take the state's word for what exists. */
  readonly refresh?: boolean;
  /** A new file, to which a resource block is written for each `import` block that lacks one. */
  readonly generateConfigOut?: string;
  /** The address of an action. The plan invokes it, and changes no resource. */
  readonly invoke?: string;
}

/** `ok` means that no diagnostic is an error. A call that fails still gives what it has, such as half an apply. */
export type Result<Fields = unknown> = { readonly diagnostics: readonly Diagnostic[] } & (
  | ({ readonly ok: true } & Readonly<Fields>)
  | ({ readonly ok: false } & Partial<Readonly<Fields>>)
);

/** An error or a warning. Secrets are masked in its text. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  /** The resource instance that it is about. */
  readonly address?: string;
  /** From `openStacks`, the stack that it is about. */
  readonly stack?: string;
  /** What a false assertion read: each part as it is written, and its value as the command shows it. */
  readonly values?: readonly { readonly expression: string; readonly value: string }[];
  /** `filename` starts at the stack's directory, and `end` is just past the last character. */
  readonly range?: { readonly filename: string; readonly start: Position; readonly end: Position };
}

/** Lines and columns count from 1, and bytes from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
  readonly byte: number;
}

/** A whole number past 2^53 is a `bigint`. A list, a set or a tuple is an array. */
export type Value = null | boolean | number | bigint | string | readonly Value[] | { readonly [key: string]: Value };

export type Action =
  | "no-op"
  | "create"
  | "read"
  | "update"
  | "delete"
  | "delete-then-create"
  | "create-then-delete"
  | "forget-then-create"
  | "forget";

/** A description for reading: editing it does not change what `apply` does. */
export interface Plan {
  /** Whether applying it would do anything, if only to an output. */
  readonly hasChanges: boolean;
  /** In address order. An object to which nothing happens is left out. */
  readonly changes: readonly Change[];
  /** What has changed outside cairn since the last apply. */
  readonly drift: readonly Change[];
  /** Those that destroy most come first. Each change is under exactly one. */
  readonly rootCauses: readonly RootCause[];
  /** The deletes and creates that look like one object. `block` is the `moved` block for the root module. */
  readonly renames: readonly { readonly from: string; readonly to: string; readonly block: string }[];
  readonly outputChanges: readonly OutputChange[];
  /** The providers' actions that it invokes. Without a `trigger`, one was named by the option `invoke`. */
  readonly actions: readonly {
    readonly address: string;
    readonly config: Value;
    readonly trigger?: { readonly address: string; readonly event: string };
  }[];
  /** What can be planned only once this plan is applied. */
  readonly deferred: readonly { readonly address: string; readonly detail: string }[];
  /** The keys of the members that change, batch by batch. */
  readonly rollouts: readonly {
    readonly address: string;
    readonly batches: readonly (readonly (string | number)[])[];
  }[];
  /** A change that a policy passes has no result. */
  readonly policyResults: readonly PolicyResult[];
}

export interface RootCause {
  /** Spelled as in plan JSON, such as `variable`, `edit` or `drift`. */
  readonly kind: string;
  readonly subject: string;
  /** As the plan's text words it, with its file and line. */
  readonly description: string;
  /** The addresses of all that it brings about, each after its cause. */
  readonly changes: readonly string[];
}

export interface PolicyResult {
  readonly policy: string;
  readonly address: string;
  /** `error` is a mistake in the policy. One that is `unknown` is decided just before the operation. */
  readonly status: "fail" | "error" | "unknown";
  readonly severity: "error" | "warning";
  /** Secrets are masked. */
  readonly message: string;
}

/** In `before` and `after`, a secret reads `"(sensitive value)"` and an unknown `"(known after apply)"`. */
export interface Change {
  readonly address: string;
  /** It is `no-op` for an object that is only moved or imported. */
  readonly action: Action;
  /** Null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  /** Spelled as `action_reason` is in plan JSON, such as `replace_because_tainted`. */
  readonly reason?: string;
  readonly previousAddress?: string;
  readonly importing?: true;
  /** The key of an old object that an earlier replacement left behind. */
  readonly deposed?: string;
  /** The addresses of its direct causes, if other changes cause it. */
  readonly causedBy?: readonly string[];
}

export interface OutputChange extends Pick<Change, "action" | "before" | "after"> {
  readonly name: string;
}

export interface Applied {
  /** False while work is left: after an error, or when something was deferred. Plan and apply again. */
  readonly complete: boolean;
  readonly resources: readonly ResourceResult[];
  readonly outputs: Outputs;
}

export interface ResourceResult {
  readonly address: string;
  readonly action: Action;
  readonly result: "changed" | "unchanged" | "failed" | "skipped";
  /** What was done, why it failed, or why it was skipped. */
  readonly comment: string;
  /** The name of the machine that it is on, where the apply was about several. */
  readonly machine?: string;
}

/** The values are never masked. One that holds a secret is flagged as `sensitive`. */
export type Outputs = Readonly<Record<string, { readonly value: Value; readonly sensitive: boolean }>>;

/** The progress of one object or action. Secrets are masked. Those of `openStacks` name their `stack`. */
export type StackEvent = (ObjectEvent | ActionEvent | BatchEvent) & { readonly stack?: string };

interface ActionEvent {
  readonly type: "action";
  readonly address: string;
  readonly activity: "invoke";
  readonly stage: "started" | "progress" | "finished" | "failed";
  readonly message?: string;
}

interface BatchEvent {
  readonly type: "batch";
  readonly address: string;
  readonly activity: "rollout";
  readonly stage: "started" | "stopped";
  readonly batch: number;
  readonly batches: number;
  /** Once it has stopped, only those that did not succeed. */
  readonly members: readonly (string | number)[];
}

type ObjectEvent = {
  readonly address: string;
  readonly activity: "refresh" | "import" | "read" | "create" | "update" | "delete" | "recheck";
} & (
  | { readonly type: "started" }
  | { readonly type: "finished"; readonly milliseconds: number; readonly changed: boolean }
  | { readonly type: "failed"; readonly milliseconds: number; readonly diagnostics: readonly Diagnostic[] }
  /** `because` is the address of what failed. It is absent after an abort. */
  | { readonly type: "skipped"; readonly because?: string }
  | { readonly type: "provisioner"; readonly provisioner: string; readonly stage: "started" | "finished" | "failed" }
  | { readonly type: "output"; readonly provisioner: string; readonly line: string }
);
