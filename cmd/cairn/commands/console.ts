import { createInterface } from "node:readline";
import { renderValue } from "../../../internal/render/text/value.ts";
import { isUnfinished, withConsole, type Evaluate } from "../../../internal/stack/console.ts";
import type { Command, Invocation } from "../command.ts";
import { MESSAGE_FLAGS, READ_FLAGS } from "../flags.ts";

const HELP = 'Resources are what the state says. type(VALUE) shows a type, and "exit" leaves.';

export const consoleCommand: Command = {
  description: HELP,
  flags: { ...READ_FLAGS, ...MESSAGE_FLAGS },
  run: (invocation) => invocation.perform((run) => withConsole(run, (evaluate) => converse(invocation, evaluate))),
};

/** Without a terminal, the first mistake ends it. */
async function converse(invocation: Invocation, evaluate: Evaluate): Promise<number> {
  const { interactive } = invocation.terminal;
  const reader = createInterface({ input: process.stdin, output: interactive ? process.stdout : undefined });
  process.stdout.once("error", () => reader.close());
  let text = "";
  reader.prompt();
  try {
    for await (const line of reader) {
      text += `${line}\n`;
      if (text.trim() === "exit") break;
      if (!isUnfinished(text)) {
        if (text.trim() !== "" && !(await respond(text, invocation, evaluate)) && !interactive) return 1;
        text = "";
      }
      reader.setPrompt(text === "" ? "> " : ". ");
      reader.prompt();
    }
    return text.trim() === "" || text.trim() === "exit" || (await respond(text, invocation, evaluate)) ? 0 : 1;
  } finally {
    reader.close();
  }
}

async function respond(text: string, invocation: Invocation, evaluate: Evaluate): Promise<boolean> {
  if (text.trim() === "help") {
    invocation.print(`Type an expression, such as upper("a") or var.name. ${HELP}`);
    return true;
  }
  const { diagnostics, answer } = await evaluate(text.trim());
  invocation.view.diagnostics(diagnostics);
  if (answer) invocation.print(typeof answer === "string" ? answer : renderValue(answer));
  return answer !== undefined;
}
