// OpenTofu's environment variables that cairn does not honour. None that would change a run is passed over in silence.
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { RunContext } from "./run.ts";

const REFUSED = {
  TF_TEMPLATE_RECURSION_DEPTH: "The limit on templates that call one another is fixed. Unset it.",
  TF_WARN_OUTPUT_ERRORS: "An output that fails is always an error. Unset it, and guard the output with try().",
  OPENTOFU_STATEFILE_PROVIDER_ADDRESS_TRANSLATION:
    "cairn always keeps the provider addresses that a state has, and matches them to the configuration. Unset it.",
} as const;

function refuseVariable(name: keyof typeof REFUSED, { environment }: RunContext, diagnostics: Diagnostics): void {
  if (environment[name]?.trim()) diagnostics.error(`${name} is not supported`, REFUSED[name]);
}

/** Reports those that are set. */
export function refuseEvaluationVariables(context: RunContext, diagnostics: Diagnostics): void {
  refuseVariable("TF_TEMPLATE_RECURSION_DEPTH", context, diagnostics);
  refuseVariable("TF_WARN_OUTPUT_ERRORS", context, diagnostics);
  if (context.environment.OPENTOFU_STATEFILE_PROVIDER_ADDRESS_TRANSLATION === "0")
    refuseVariable("OPENTOFU_STATEFILE_PROVIDER_ADDRESS_TRANSLATION", context, diagnostics);
}
