import type { Style } from "../../internal/render/text/style.ts";
import type { Write } from "../../internal/render/view.ts";
import type { Ask } from "../../internal/stack/stack.ts";
import type { Questions } from "./question.ts";

export interface Terminal {
  readonly out: Write;
  readonly err: Write;
  readonly style: Style;
  /** Both the input and the output are a terminal. */
  readonly interactive: boolean;
  readonly ask: Ask;
  /** Lets go of the input. */
  close(): void;
}

export function openTerminal(noColor: boolean, showSensitive = false): Terminal {
  const { stdout, stderr, env } = process;
  const capable = stdout.isTTY && env.TERM !== "dumb";
  let questions: Questions | undefined;
  return {
    out: writerTo(stdout),
    err: writerTo(stderr),
    style: { color: capable && !noColor && !env.NO_COLOR, showSensitive },
    get interactive(): boolean {
      return stdout.isTTY && process.stdin.isTTY;
    },
    async ask(question, secret = false) {
      questions ??= new (await import("./question.ts")).Questions();
      return questions.ask(question, secret);
    },
    close: () => questions?.close(),
  };
}

/** Only "yes" agrees. Nobody does where there is no way to ask. */
export async function confirms(ask: Ask | undefined, question: string): Promise<boolean> {
  return (await ask?.(question))?.trimEnd() === "yes";
}

/** When the reader goes away the run goes on unheard: an apply must not die with its `| head`. */
function writerTo(stream: NodeJS.WriteStream): Write {
  let open = true;
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (!open) return;
    open = false;
    if (error.code === "EPIPE" || error.code === "EIO") return;
    process.exitCode = 1;
    if (stream === process.stdout) process.stderr.write(`Error: Cannot write the output: ${error.message}\n`);
  });
  return (text) => {
    if (open) stream.write(text);
  };
}
