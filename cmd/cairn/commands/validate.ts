import { Diagnostics } from "../../../internal/diagnostics/diagnostic.ts";
import { toGithubAnnotations } from "../../../internal/render/github.ts";
import { validationToJson } from "../../../internal/render/json/diagnostic.ts";
import { toSarif } from "../../../internal/render/sarif.ts";
import { fix, repositoryPaths } from "../../../internal/stack/validate.ts";
import { stringifyJson } from "../../../internal/values/encodings/json-text.ts";
import type { Command } from "../command.ts";
import {
  ALL_FLAGS,
  MESSAGE_FLAGS,
  POLICY_FLAG,
  STACK_PARALLELISM_FLAG,
  TEST_DIRECTORY_FLAG,
  VARIABLE_FLAGS,
  wantsAll,
} from "../flags.ts";

export const validate: Command = {
  description: "It needs the providers that init installed, and neither state nor credentials.",
  flags: {
    format: {
      value: "FORMAT",
      choices: ["text", "json", "sarif", "github"],
      help: "The format of errors and warnings.",
    },
    json: { help: "The same as -format=json." },
    fix: { help: "Rewrite blocks that should be arguments, and the other way round." },
    ...ALL_FLAGS,
    ...STACK_PARALLELISM_FLAG,
    ...POLICY_FLAG,
    ...VARIABLE_FLAGS,
    "no-tests": { help: "Leave the test files unread." },
    ...TEST_DIRECTORY_FLAG,
    ...MESSAGE_FLAGS,
  },
  async run(invocation) {
    const { args, stack, context, view } = invocation;
    const format = args.text("format") ?? (args.on("json") ? "json" : "text");
    const found = new Diagnostics();
    const tell = (name: string): void => (format === "text" ? view.note(`Rewrote ${name}`) : undefined);
    if (wantsAll(args)) {
      const { repositoryCall, repositoryOf } = await import("../stacks.ts");
      const call = { ...repositoryCall(invocation), diagnostics: found };
      if (invocation.diagnostics.hasErrors) return 1;
      await repositoryOf(invocation).validate(call);
    } else if (args.on("fix")) await invocation.perform((run) => fix(run, found, tell));
    else await stack.validate({ ...invocation.call, diagnostics: found });

    const wanted = found.all.filter(invocation.isWanted);
    if (format === "json") invocation.print(stringifyJson(validationToJson(wanted), 2));
    else if (format === "sarif") invocation.print(stringifyJson(toSarif(wanted, repositoryPaths(context)), 2));
    else if (format === "github") invocation.print(toGithubAnnotations(wanted, repositoryPaths(context)));
    else {
      invocation.diagnostics.addAll(found.all);
      invocation.showDiagnostics();
      if (!found.hasErrors) view.note("Success! The configuration is valid.");
    }
    return found.hasErrors || invocation.diagnostics.hasErrors ? 1 : 0;
  },
};
