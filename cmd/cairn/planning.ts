// What the commands that plan have in common: their flags, their addresses, and the view of their progress.
import { parseActionAddress, type ActionAddress } from "../../internal/addresses/action.ts";
import { parsePattern, parseSelector } from "../../internal/addresses/parse.ts";
import type { AddressPattern } from "../../internal/addresses/resource.ts";
import { parseReplacement } from "../../internal/addresses/selectors.ts";
import { eventInStack } from "../../internal/plan/events.ts";
import type { Plan } from "../../internal/plan/plan.ts";
import { folderFiles } from "../../internal/stack/files.ts";
import type { Call, PlanSettings } from "../../internal/stack/stack.ts";
import type { ProgressView } from "../../internal/ui/index.ts";
import type { Flags } from "./arguments.ts";
import type { Invocation } from "./command.ts";
import { SENSITIVE_FLAG } from "./flags.ts";

export const OUTPUT_FLAGS: Flags = {
  json: { help: "Write a stream of JSON messages, as OpenTofu does." },
  concise: { help: "Show one line for each change." },
  ...SENSITIVE_FLAG,
};

export const SELECTION_FLAGS: Flags = {
  target: { value: "ADDRESS", help: "Plan only this, and what it needs. A * matches any name or key. May repeat." },
  exclude: { value: "ADDRESS", help: "Plan all but this, and what needs it. May repeat." },
  "target-file": { value: "FILE", help: "Read -target addresses from a file, one on each line." },
  "exclude-file": { value: "FILE", help: "Read -exclude addresses from a file, one on each line." },
  limit: {
    value: "PATTERN[,PATTERN]",
    help: "Plan only the machines whose provider key or SSH host matches. !PATTERN leaves some out.",
  },
  refresh: { help: "With =false, take the state's word for what exists." },
};

/** What decides the content of a plan, and so means nothing beside a saved one. */
export const PLAN_FLAGS: Flags = {
  destroy: { help: "Plan to destroy everything." },
  "refresh-only": { help: "Plan only to bring the state in line with what exists." },
  replace: { value: "ADDRESS", help: "Replace this instance, even if it has no change. May repeat." },
  invoke: { value: "ADDRESS", help: "Invoke this action, and change no resource." },
  defer: { help: "With =false, a count or for_each that is known only after apply is an error." },
  ...SELECTION_FLAGS,
  "generate-config-out": { value: "FILE", unsupported: 'give it to "cairn plan", and read the file before you apply.' },
};

export function planSettings(invocation: Invocation, forced?: Plan["mode"]): PlanSettings {
  const { args, diagnostics } = invocation;
  const mode = forced ?? (args.on("destroy") ? "destroy" : args.on("refresh-only") ? "refresh-only" : "normal");
  const [targets, excludes] = [patternsOf("target", invocation), patternsOf("exclude", invocation)];
  const replace = args.all("replace").flatMap((text) => {
    const address = parseReplacement(text);
    if (address) return [address];
    diagnostics.error(
      `Invalid -replace address: ${text}`,
      `Name one instance of a managed resource, or several with a *. ${QUOTING}`,
    );
    return [];
  });
  const limit = args.all("limit").flatMap((list) => list.split(",").map((pattern) => pattern.trim()));
  if (limit.includes("")) diagnostics.error("Invalid -limit", "A pattern is empty. Write it as in -limit=web1,db*.");
  const refresh = args.on("refresh", true);
  const invoke = actionToInvoke(invocation);
  const clashes = [
    invoke &&
      (mode !== "normal" || [targets, excludes, replace, limit].some(({ length }) => length > 0)) &&
      "-invoke and -destroy, -refresh-only, -replace, -target, -exclude or -limit",
    args.on("destroy") && args.on("refresh-only") && "-destroy and -refresh-only",
    mode === "refresh-only" && !refresh && "-refresh-only and -refresh=false",
    mode !== "normal" && replace.length > 0 && `-${mode} and -replace`,
    targets.length > 0 && excludes.length > 0 && "-target and -exclude",
    limit.length > 0 && excludes.length > 0 && "-limit and -exclude",
  ];
  for (const clash of clashes) if (clash) diagnostics.error("Incompatible flags", `${clash} cannot be used together.`);
  if (targets.length + excludes.length > 0) {
    diagnostics.warn(
      "Resource targeting is in effect",
      "The plan may leave out changes that the configuration asks for.",
    );
  }
  return {
    mode: invoke ? "refresh-only" : mode,
    invoke,
    targets,
    excludes,
    limit: limit.length > 0 ? limit : undefined,
    replace,
    refresh,
    defer: args.on("defer", true),
  };
}

const QUOTING = `A key needs quotes for the shell too, as in 'aws_subnet.a["key"]'.`;

function actionToInvoke({ args, diagnostics }: Invocation): ActionAddress | undefined {
  const [text, another] = args.all("invoke");
  if (another !== undefined) diagnostics.error("Too many actions", "-invoke takes one action at a time.");
  if (text === undefined) return undefined;
  const form = "Write it as in action.TYPE.NAME, or module.NAME.action.TYPE.NAME.";
  return parseActionAddress(text) ?? diagnostics.error(`Invalid -invoke address: ${text}`, form);
}

function patternsOf(flag: "target" | "exclude", { args, context, diagnostics }: Invocation): AddressPattern[] {
  const listed = args.all(`${flag}-file`).flatMap((path) => {
    const lines = folderFiles(context.directory)
      .read(path, diagnostics)
      ?.text.split("\n")
      .map((line) => line.trim());
    const addresses = lines?.filter((line) => line !== "" && !line.startsWith("#"));
    // An empty list of targets would mean everything.
    if (addresses?.length === 0 && flag === "target") diagnostics.error("No targets", `${path} names no address.`);
    return addresses ?? [];
  });
  return [...args.all(flag), ...listed].flatMap((text) => {
    const pattern = parseSelector(text);
    if (!pattern) diagnostics.error(`Invalid -${flag} address: ${text}`, `Name a resource or a module. ${QUOTING}`);
    return pattern ?? [];
  });
}

/** An operand that is no address is reported, and left out. */
export function addressOperands({ args, diagnostics }: Invocation): AddressPattern[] {
  const form = `Write it as in aws_vpc.main, module.net or 'aws_subnet.a["key"]'. The shell needs those single quotes.`;
  return args.operands.flatMap(
    (text) => parsePattern(text) ?? diagnostics.error(`Invalid address: ${text}`, form) ?? [],
  );
}

/** Whether the whole screen is cairn's to draw on. Only then is Ink loaded. */
export function hasScreen({ args, terminal, context: { environment } }: Invocation): boolean {
  const plain =
    ["json", "concise", "show-sensitive"].some((flag) => args.on(flag)) ||
    environment.TERM === "dumb" ||
    Boolean(environment.TF_IN_AUTOMATION);
  return terminal.interactive && !plain;
}

/** A call whose plans and applies are shown as they go: in a live view, or line by line. */
export function watchedCall(invocation: Invocation): Call {
  const { view, terminal, signals } = invocation;
  let progress: ProgressView | undefined;
  const note = (text: string, stack?: string): void => (progress ? progress.note(text) : view.note(text, stack));
  const explain = (): void =>
    note("\nCancelling the operations under way, and saving. Interrupt again to stop at once.");
  return {
    ...invocation.call,
    onEvent: (event) => (progress ? progress.event(eventInStack(event)) : view.event(event)),
    onNotice: note,
    async aroundPhase({ plan, objects }, work) {
      invocation.showDiagnostics();
      if (hasScreen(invocation) && (plan ? plan.operations.length : objects) > 0)
        progress = (await import("../../internal/ui/index.ts")).startProgress({ ...terminal.style, plan });
      signals.stop.addEventListener("abort", explain);
      try {
        return await work();
      } finally {
        signals.stop.removeEventListener("abort", explain);
        const drawn = progress;
        progress = undefined;
        await drawn?.stop();
      }
    },
  };
}
