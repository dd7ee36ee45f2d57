// The `-json` stream of a test, with OpenTofu's message types.
import type { TestFile } from "../../config/tests/test-file.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { counted } from "../../lang/wording.ts";
import { planToJson } from "../../render/json/plan.ts";
import { stateToJson } from "../../render/json/state.ts";
import { diagnosticMessage, type Message } from "../../render/json/stream/messages.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import type { Secrets } from "../../values/secrets.ts";
import { countOf, type FileResult, type RunResult, type SuiteResult } from "../results.ts";
import { summaryOf, wordFor, type Report } from "./text.ts";

export class JsonReport implements Report {
  constructor(
    private readonly send: (message: Message) => void,
    private readonly secrets: Secrets,
  ) {}

  found(files: readonly TestFile[]): void {
    const names = files.map(({ path, runs }) => [path, runs.map(({ name }) => name)] as const);
    const text = `Found ${counted(files.length, "file")} and ${counted(files.flatMap(({ runs }) => runs).length, "run block")}`;
    this.#send("test_abstract", text, Object.fromEntries(names));
  }

  runEnded(path: string, { name, status, shown, diagnostics }: RunResult): void {
    const place = { "@testfile": path, "@testrun": name };
    this.#send(
      "test_run",
      `  "${name}"... ${wordFor(status)}`,
      { path, run: name, progress: "complete", status },
      place,
    );
    if (shown) {
      const [kind, json] =
        "plan" in shown
          ? ["plan", planToJson(shown.plan, shown.config)]
          : ["state", stateToJson(shown.state, shown.schemas)];
      // Variables and the configuration's constants carry no flag that says which are secret.
      const whole = isJsonObject(json) ? { ...json, variables: undefined, configuration: undefined } : json;
      this.#send(`test_${kind}`, `-verbose flag enabled, printing ${kind}`, withoutSecrets(whole, this.secrets), place);
    }
    this.#diagnostics(diagnostics, place);
  }

  fileEnded({ path, status, diagnostics }: FileResult): void {
    const place = { "@testfile": path };
    this.#diagnostics(diagnostics, place);
    this.#send("test_file", `${path}... ${wordFor(status)}`, { path, progress: "complete", status }, place);
  }

  ended(result: SuiteResult): void {
    const runs = result.files.flatMap((file) => file.runs);
    const [passed, failed, errored, skipped] = (["pass", "fail", "error", "skip"] as const).map((each) =>
      countOf(runs, each),
    );
    this.#send("test_summary", summaryOf(result), { status: result.status, passed, failed, errored, skipped });
  }

  #diagnostics(diagnostics: readonly Diagnostic[], place: JsonObject): void {
    for (const message of diagnostics.map(diagnosticMessage))
      this.send({ ...message, fields: { ...place, ...message.fields } });
  }

  #send(type: string, text: string, content: Json, place: JsonObject = {}): void {
    this.send({ type, text, fields: { ...place, [type]: content } });
  }
}

/** The field beside a value that says which of its parts are sensitive. */
const FLAGS = new Map([
  ["values", "sensitive_values"],
  ["before", "before_sensitive"],
  ["after", "after_sensitive"],
  ["value", "sensitive"],
]);

/** The stream goes to a log, so unlike `show -json` it has null in the place of whatever is flagged. */
function withoutSecrets(json: Json, secrets: Secrets, flags?: Json): Json {
  if (flags === true) return null;
  if (typeof json === "string") return secrets.redact(json);
  if (isJsonArray(json))
    return json.map((item, at) => withoutSecrets(item, secrets, flags && isJsonArray(flags) ? flags[at] : undefined));
  if (!isJsonObject(json)) return json;
  const entries = Object.entries(json).map(([name, item]) => {
    const own = flags && isJsonObject(flags) ? flags[name] : json[FLAGS.get(name) ?? ""];
    return [name, item === undefined ? item : withoutSecrets(item, secrets, own)];
  });
  return Object.fromEntries(entries);
}
