// The protocol of external key providers and methods: a line that names it, then JSON in and JSON out.
import { programOutput } from "../credentials/sources.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import type { Options } from "../state/backends/options.ts";
import { recordIn } from "../state/format/shape.ts";
import { stringifyJson, type JsonObject } from "../values/encodings/json-text.ts";

type Command = readonly [string, ...string[]];

const TIMEOUT = 60_000;

export function commandIn(options: Options, name: string): Command {
  const [program, ...args] = options.texts(name);
  if (!program) throw new Error(`${name} must be a list that starts with a program`);
  return [program, ...args];
}

/** What the program prints holds keys, so none of it goes into a message. */
export async function askProgram(
  command: Command,
  magic: string,
  input: JsonObject,
  run: RunEnvironment,
): Promise<JsonObject> {
  const output = await programOutput(command, run, TIMEOUT, stringifyJson(input));
  const end = output.indexOf("\n") + 1;
  const header = recordIn(output.slice(0, end));
  if (header?.magic !== magic || header.version !== 1) {
    throw new Error(`The first line that ${command[0]} prints must be ${JSON.stringify({ magic, version: 1 })}`);
  }
  const answer = recordIn(output.slice(end));
  if (!answer) throw new Error(`${command[0]} printed no JSON object after its first line`);
  return answer;
}
