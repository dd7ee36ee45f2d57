import { setImmediate as nextTurn } from "node:timers/promises";
import { useInput, type Key as InkKey } from "ink";
import { useCallback, useEffect, useReducer, type ReactNode } from "react";
import type { ObjectId } from "../../addresses/resource.ts";
import type { Rename } from "../../plan/causes.ts";
import type { Size } from "../line.ts";
import { fullScreen, Lines, terminalSize } from "../screen.tsx";
import { renamesAt } from "./decisions.ts";
import { frameOf } from "./frame.ts";
import { press, type Key } from "./keys.ts";
import type { Review } from "./review.ts";
import { initialState, selected, type Carried, type State } from "./state.ts";

/** How a review ends, unless the reviewer quits. */
export type Decision =
  | { readonly leftOut: ReadonlySet<ObjectId>; readonly renames?: undefined }
  | { readonly renames: readonly Rename[]; readonly chosen: readonly ObjectId[] };

export interface ReviewProps {
  readonly review: Review;
  readonly carried?: Carried;
  readonly size: Size;
  readonly color: boolean;
  readonly onEnd: (decision: Decision | undefined) => void;
}

export function ReviewApp({ review, carried, size, color, onEnd }: ReviewProps): ReactNode {
  const [state, send] = useReducer(
    (current: State, key: Key) => press(current, key, review, size),
    undefined,
    () => initialState(review, size, carried),
  );
  useInput(useCallback((input: string, key: InkKey) => keysIn(input, key).forEach((each) => send(each)), []));
  useEffect(() => {
    if (state.outcome) onEnd(decisionIn(state, review));
  }, [state, review, onEnd]);
  return <Lines lines={frameOf(review, state, size)} columns={size.columns} color={color} />;
}

function decisionIn(state: State, review: Review): Decision | undefined {
  const { outcome, chosen } = state;
  if (outcome === "move") return { renames: renamesAt(selected(review, state), review), chosen };
  return outcome === "accept" ? { leftOut: review.leftOut(chosen) } : undefined;
}

const NAMES: readonly (readonly [keyof InkKey, Key])[] = [
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "page-up"],
  ["pageDown", "page-down"],
  ["home", "home"],
  ["end", "end"],
  ["return", "enter"],
  ["escape", "escape"],
  ["backspace", "backspace"],
  ["delete", "backspace"],
];

const CONTROLS: Readonly<Record<string, Key>> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\u007f": "backspace",
  "\u0003": "ctrl-c",
};

/** Keys that are typed quickly, or over a slow connection, arrive as one piece of text. */
function keysIn(input: string, key: InkKey): Key[] {
  if (key.tab) return [key.shift ? "shift-tab" : "tab"];
  const named = NAMES.find(([flag]) => key[flag]);
  if (named) return [named[1]];
  if (key.ctrl) return [`ctrl-${input}`];
  // A key that Ink has no name for must not pass for the letters in its escape sequence.
  if (/^[[O][\d;<]*[A-Za-z~]$/.test(input)) return [];
  return [...(key.meta ? ["escape"] : []), ...Array.from(input, (character) => CONTROLS[character] ?? character)];
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The longest that a key waits for work that is done ahead. */
const SLICE_MILLISECONDS = 4;

/** Takes the steps between keys, until they end or the returned function is called. */
function whenIdle(steps: Iterator<void>): () => void {
  const slice = (): void => {
    const end = performance.now() + SLICE_MILLISECONDS;
    while (!steps.next().done) if (performance.now() > end) return void (next = setImmediate(slice));
  };
  let next = setImmediate(slice);
  return () => clearImmediate(next);
}

/** A signal, or the end of the input, counts as quitting. */
export async function openReview(review: Review, color: boolean, carried?: Carried): Promise<Decision | undefined> {
  const { stdin, stdout } = process;
  let onEnd!: ReviewProps["onEnd"];
  const ended = new Promise<Decision | undefined>((resolve) => (onEnd = resolve));
  const quit = (): void => onEnd(undefined);
  const screen = fullScreen();
  const show = (): void => screen.show(<ReviewApp {...{ review, carried, color, onEnd }} size={terminalSize()} />);
  for (const signal of SIGNALS) process.on(signal, quit);
  stdin.on("end", quit).on("error", quit);
  stdout.on("resize", show);
  const stopPreparing = whenIdle(review.preparation());
  try {
    show();
    return await Promise.race([ended, screen.failed]);
  } finally {
    stopPreparing();
    stdout.off("resize", show);
    screen.close();
    stdin.off("end", quit).off("error", quit);
    for (const signal of SIGNALS) process.off(signal, quit);
    await stopReading(stdin);
  }
}

/** Ink leaves the input being read, and cairn would take the answer to a question of a provisioner or of ssh. */
async function stopReading(stdin: NodeJS.ReadStream): Promise<void> {
  // The stream notices that its listener is gone a moment later, and that it is paused a moment after that.
  await nextTurn();
  stdin.pause().ref();
  await nextTurn();
}
