// Ink lays the frames out and this paints them. Left to itself, Ink shows nothing while CI is set, and erases the
// scrollback when the window becomes lower than its frame.
import { Writable } from "node:stream";
import { Box, render, Text, type Instance, type TextProps } from "ink";
import { memo, type ReactNode } from "react";
import { truncated, type Line, type Size, type Tone } from "./line.ts";

const CSI = "\u001b[";
const [HIDE_CURSOR, SHOW_CURSOR] = [`${CSI}?25l`, `${CSI}?25h`];
const [OWN_SCREEN, USUAL_SCREEN] = [`${CSI}?1049h`, `${CSI}?1049l`];
const [NO_WRAP, WRAP] = [`${CSI}?7l`, `${CSI}?7h`];
const [HOME, ERASE_LINE, ERASE_BELOW] = [`${CSI}H`, `${CSI}2K`, `${CSI}J`];

export function terminalSize(): Size {
  return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}

export interface Screen {
  show(node: ReactNode): void;
  /** Rejects if a component throws. */
  readonly failed: Promise<never>;
  /** Leaves the terminal as it was found. */
  close(): void;
}

/** Takes the whole terminal, and gives back what was on it. */
export function fullScreen(): Screen {
  const { stdout } = process;
  stdout.write(OWN_SCREEN + HIDE_CURSOR + NO_WRAP);
  const paint = (frame: string): void => {
    const lines = frame.split("\n").slice(0, terminalSize().rows);
    stdout.write(HOME + lines.map((line) => ERASE_LINE + line).join("\r\n"));
  };
  return inkScreen(paint, () => stdout.write(WRAP + SHOW_CURSOR + USUAL_SCREEN));
}

/** A program that keeps the terminal open may not be asking anything, so lines wait for it only this long. */
const LONGEST_WAIT_MILLISECONDS = 15_000;

/**
 * A few lines that stay below whatever `print` adds above them. While another program asks a question they are gone, and
 * what is printed waits, unless it is `urgent`.
 */
export function footer(isAsking: () => boolean): Screen & { print(text: string, urgent?: "urgent"): void } {
  const { stdout } = process;
  let [current, waiting] = ["", ""];
  let waitsUntil: number | undefined;
  const makeWay = (): void => {
    // The question is on the first line, which is otherwise empty, and the cursor stands after it.
    if (waitsUntil === undefined) stdout.write(ERASE_BELOW + SHOW_CURSOR);
    waitsUntil ??= performance.now() + LONGEST_WAIT_MILLISECONDS;
    if (waiting === "" || performance.now() < waitsUntil) return;
    stdout.write(`\n${waiting}`);
    [waiting, waitsUntil] = ["", performance.now() + LONGEST_WAIT_MILLISECONDS];
  };
  // The cursor rests on the first line, so that even a resize or a stray write cannot make it erase what is above.
  const paint = (frame: string): void => {
    current = frame;
    if (isAsking()) return makeWay();
    const above = (waitsUntil === undefined ? "" : HIDE_CURSOR) + waiting;
    [waiting, waitsUntil] = ["", undefined];
    const height = frame.split("\n").length - 1;
    stdout.write(`\r${ERASE_BELOW}${above}${NO_WRAP}${frame}${WRAP}\r${height > 0 ? `${CSI}${height}A` : ""}`);
  };
  stdout.write(HIDE_CURSOR);
  const screen = inkScreen(paint, () => stdout.write(`\r${ERASE_BELOW}${waiting}${SHOW_CURSOR}`));
  return {
    ...screen,
    print(text, urgent) {
      waiting += text;
      if (urgent) waitsUntil &&= 0;
      paint(current);
    },
  };
}

function inkScreen(paint: (frame: string) => void, restore: () => void): Screen {
  let ink: Instance | undefined;
  let isOpen = true;
  const frames = new Writable({
    decodeStrings: false,
    write(frame: string, _encoding, done) {
      if (isOpen) paint(frame);
      done();
    },
  });
  const stdout = Object.defineProperty(frames, "columns", { get: () => terminalSize().columns }) as NodeJS.WriteStream;
  const close = (): void => {
    if (!isOpen) return;
    isOpen = false;
    process.off("exit", close);
    ink?.unmount();
    restore();
  };
  process.on("exit", close);
  let fail!: (error: unknown) => void;
  return {
    failed: new Promise((_resolve, reject) => (fail = reject)),
    show(node) {
      if (ink) return ink.rerender(node);
      // With `debug`, Ink writes each frame whole and at once. Its renderer for screen readers joins rows of text,
      // which is all that these frames are, at a fraction of the cost of filling a grid cell by cell.
      ink = render(node, { stdout, debug: true, isScreenReaderEnabled: true, exitOnCtrlC: false, patchConsole: false });
      ink.waitUntilExit().catch(fail);
    },
    close,
  };
}

const STYLES: Readonly<Record<Tone, TextProps>> = {
  strong: { bold: true },
  faint: { dimColor: true },
  added: { color: "green" },
  changed: { color: "yellow" },
  removed: { color: "red" },
  danger: { color: "red", bold: true },
  alarm: { color: "whiteBright", backgroundColor: "red", bold: true },
  info: { color: "cyan" },
  selected: { inverse: true, bold: true },
};

interface LinesProps {
  readonly lines: readonly Line[];
  readonly columns: number;
  readonly color: boolean;
}

/** One row for each line. Nothing that they say depends on colour. */
export function Lines({ lines, columns, color }: LinesProps): ReactNode {
  return (
    <Box flexDirection="column">
      {lines.map((line, row) => (
        <Row key={row} line={truncated(line, columns).filter(({ text }) => text !== "")} color={color} />
      ))}
    </Box>
  );
}

const isSame = (a: Line, b: Line): boolean =>
  a.length === b.length && a.every(({ text, tone }, at) => text === b[at]?.text && tone === b[at].tone);

/** Most keys change only a few rows. */
const Row = memo(
  ({ line, color }: { readonly line: Line; readonly color: boolean }) => (
    <Text>
      {line.length === 0
        ? " "
        : line.map(({ text, tone }, at) =>
            color && tone ? (
              <Text key={at} {...STYLES[tone]}>
                {text}
              </Text>
            ) : (
              text
            ),
          )}
    </Text>
  ),
  (a, b) => a.color === b.color && isSame(a.line, b.line),
);
