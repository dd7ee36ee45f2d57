// A state is read as one string, so its size has a limit.
import { constants } from "node:buffer";
import { objectId } from "../addresses/resource.ts";
import { stringifyJson } from "../values/encodings/json-text.ts";
import { objectToJson } from "./format/object.ts";
import { checksToJson, outputsToJson } from "./format/results.ts";
import { stringifyState } from "./format/state-file.ts";
import type { State, StateUpdate } from "./state.ts";
import type { Draft } from "./updates.ts";

/** A run that takes a state past this starts nothing new. */
export const STATE_LIMIT = 500 * 2 ** 20;

/** Nearly 512 MB. What lies between the two is room for the results that were under way. */
export const LARGEST_SNAPSHOT = constants.MAX_STRING_LENGTH;

const ROOM_TO_REFRESH = 4 * 2 ** 20;

export const LIMIT_IN_WORDS = `the limit of ${STATE_LIMIT / 2 ** 20} MB`;

export const TOO_LARGE_ADVICE =
  `It is larger than ${LIMIT_IN_WORDS}. Every result stays in the journal, where cairn finds it and other tools do not. ` +
  'Make the state smaller with "cairn destroy -target=ADDRESS" or "cairn state rm ADDRESS".';

/** Why a snapshot is not read. */
export const tooLarge = (): Error => new Error(`The state is larger than ${LIMIT_IN_WORDS}`);

/** Whether a run could read a text again, once storing it has made it `growth` times as large. */
export const isReadable = (text: string, growth: number): boolean =>
  Buffer.byteLength(text) * growth <= LARGEST_SNAPSHOT;

/** Nothing if no run could read it again. */
export function snapshotText(state: State, growth: number): string | undefined {
  try {
    const text = stringifyState(state);
    return isReadable(text, growth) ? text : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** About what a snapshot of a changing state would take, without writing one. */
export class StateSize {
  /** A state that is too large already may still be refreshed, and shrink. */
  readonly #most: number;

  /** The limit is on what is stored, which is `growth` times as large. */
  constructor(
    public bytes: number,
    growth: number,
  ) {
    const limit = STATE_LIMIT / growth;
    this.#most = bytes > limit ? bytes + ROOM_TO_REFRESH : limit;
  }

  /** Counts an update, before it is applied, by its line in the journal. False if it takes the state past the limit. */
  add(state: Draft, { remove = [], put = [], outputs, checks }: StateUpdate, line: string): boolean {
    let growth = Buffer.byteLength(line);
    if (outputs) growth -= bytesOf(outputsToJson(state.outputs));
    if (checks) growth -= bytesOf(checksToJson(state.checks));
    for (const address of [...remove, ...put.map((object) => object.address)]) {
      const old = state.objects.get(objectId(address));
      if (old) growth -= bytesOf(objectToJson(old));
    }
    this.bytes += growth;
    return growth <= 0 || this.bytes <= this.#most;
  }
}

const bytesOf = (json: unknown): number => Buffer.byteLength(stringifyJson(json));
