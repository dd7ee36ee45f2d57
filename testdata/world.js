// A stack whose files, state and provider are in memory, with short ways to ask what it planned and did.
import { parseActionAddress } from "../internal/addresses/action.ts";
import { parseSelector } from "../internal/addresses/parse.ts";
import { objectId } from "../internal/addresses/resource.ts";
import { parseReplacement } from "../internal/addresses/selectors.ts";
import { Diagnostics, isError } from "../internal/diagnostics/diagnostic.ts";
import { openStack } from "../internal/stack/stack.ts";
import { emptyState } from "../internal/state/state.ts";
import { NO_LOCK } from "../internal/state/storage.ts";
import { applyUpdate, draftOf } from "../internal/state/updates.ts";
import { valueToJson } from "../internal/values/encodings/json.ts";
import { unmarkDeep } from "../internal/values/marks.ts";
import { unknownAsNull } from "../internal/values/transform.ts";
import { Cloud } from "./cloud.js";
import { sourcesOf, textOf } from "./config.js";

/** It stays empty, since the world keeps the state itself. */
const STORAGE = { slot: () => ({ name: "memory", key: "memory", read: async () => {}, lock: async () => NO_LOCK }) };

export class World {
  state = draftOf(emptyState());
  cloud = new Cloud();
  /** What the last apply began, in order, as in `create cloud_thing.a`. */
  began = [];
  /** Those of the last plan or apply. */
  diagnostics = new Diagnostics();
  /** A copy of the state at each provider call of the last apply: what a crash just then would have left. */
  secured = [];
  /** The objects whose call the last apply began, and recorded no result of. */
  underWay = new Set();

  get errors() {
    return textOf(this.diagnostics.all.filter(isError));
  }

  get warnings() {
    return textOf(this.diagnostics.all.filter((diagnostic) => !isError(diagnostic)));
  }

  get addresses() {
    return [...this.state.objects.keys()].map((id) => id.replace(/ \(deposed.*/, " (deposed)")).sort();
  }

  output = (name) => valueToJson(this.state.outputs.get(name).value);

  /** Nothing after an error. */
  tryPlan(
    files,
    { mode = "normal", target = [], exclude = [], replace = [], defer = true, refresh = true, invoke, limit } = {},
  ) {
    const addresses = {
      targets: target.map(parseSelector),
      excludes: exclude.map(parseSelector),
      replace: replace.map(parseReplacement),
      limit,
      ...(invoke && { mode: "refresh-only", invoke: parseActionAddress(invoke) }),
    };
    this.diagnostics = new Diagnostics();
    return this.#open(sourcesOf(files)).plan({ mode, defer, refresh, ...addresses }, { diagnostics: this.diagnostics });
  }

  async plan(files, options) {
    const made = await this.tryPlan(files, options);
    if (!made) throw new Error(this.errors);
    return made;
  }

  /** By address, without the no-ops, as in `delete (delete_because_count_index)`. */
  async actions(files, options) {
    const { changes } = await this.plan(files, options);
    const shown = changes.filter(({ action }) => action !== "no-op");
    return Object.fromEntries(
      shown.map(({ address, action, reason }) => [
        objectId(address).replace(/ \(deposed.*/, " (deposed)"),
        reason ? `${action} (${reason})` : action,
      ]),
    );
  }

  /** The planned value of one instance, with null for what is unknown. */
  async planned(files, id) {
    const { changes } = await this.plan(files);
    return valueToJson(unmarkDeep(unknownAsNull(changes.find(({ address }) => objectId(address) === id).after)));
  }

  /** `flush` stands in for the wait until the journal is safe. */
  async execute(plan, { parallelism = 1, stop, flush, listener = (_event) => {} } = {}) {
    [this.began, this.secured, this.underWay] = [[], [], new Set()];
    const onEvent = (event) => {
      const { type, activity, address } = event;
      if (type === "started") this.began.push(`${activity} ${objectId({ ...address, deposed: undefined })}`);
      listener(event);
    };
    const call = { diagnostics: this.diagnostics, parallelism, stop };
    return (await this.#open(plan.sources, { onEvent, flush }).apply(plan, call))?.result;
  }

  async tryApply(files, options) {
    return this.execute(await this.plan(files, options), options);
  }

  async apply(files, options) {
    const result = await this.tryApply(files, options);
    if (this.diagnostics.hasErrors) throw new Error(this.errors);
    return result;
  }

  #open(sources, { onEvent, flush = async () => {} } = {}) {
    return openStack({
      directory: import.meta.dirname,
      environment: { HOME: import.meta.dirname },
      sources,
      providers: new Map([[this.cloud.source, this.cloud]]),
      storage: STORAGE,
      wrapStore: ({ stored, broken }) => ({
        stored: { ...stored, state: this.state },
        writer: this.#writer(flush),
        broken,
        close: async () => {},
      }),
      onEvent,
    });
  }

  #writer(flush) {
    const writer = {
      current: this.state,
      reset: async (state) => void (writer.current = this.state = draftOf(state)),
      intend: ({ address }) => {
        this.underWay.add(objectId(address));
        this.secured.push(draftOf(this.state));
      },
      record: (update) => {
        if (update.settles) this.underWay.delete(objectId(update.settles));
        applyUpdate(this.state, update);
      },
      flush,
    };
    return writer;
  }
}
