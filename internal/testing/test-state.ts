import type { ProviderAddress } from "../addresses/provider.ts";
import { objectId, type ObjectAddress, type ObjectId } from "../addresses/resource.ts";
import type { Plan } from "../plan/plan.ts";
import type { StateStore } from "../state/backend.ts";
import { emptyState, type State, type StateObject, type StateUpdate, type StateWriter } from "../state/state.ts";
import { applyUpdate, draftOf, replacement } from "../state/updates.ts";

/** Whether a run mocks an object. `provider` is the one that wrote it, if it exists. */
export type IsMocked = (address: ObjectAddress, provider?: ProviderAddress) => boolean;

/**
 * The state that some runs of a file share. It keeps real and mocked objects apart, and a run sees an object only if it
 * would treat it as what it is. So no real provider is asked to delete what a mock made up, and no mock makes a real
 * object disappear from the record. Only what is to be destroyed goes to the disk.
 */
export class TestState {
  readonly #real: Map<ObjectId, StateObject>;
  readonly #mocked = new Map<ObjectId, StateObject>();
  /** These were there before the test, and stay. */
  readonly #imported = new Set<ObjectId>();
  #rest = emptyState();

  /** Without a `store`, it is only in memory. */
  constructor(public store?: StateStore) {
    this.#real = new Map(store?.stored.state.objects);
  }

  /** Comes before each apply. */
  noteImports({ changes }: Plan): void {
    for (const { address, action, importing } of changes) {
      if (action !== "no-op" && action !== "update") this.#imported.delete(objectId(address));
      else if (importing) this.#imported.add(objectId(address));
    }
  }

  forgetImports(): void {
    for (const id of this.#imported) this.#real.delete(id);
  }

  /** The state of one run. */
  viewOf(isMocked: IsMocked): StateStore {
    const fits = ({ address, provider }: StateObject, mocked: boolean): boolean =>
      isMocked(address, provider) === mocked;
    const visible = [
      ...[...this.#real].filter(([, object]) => fits(object, false)),
      ...[...this.#mocked].filter(([, object]) => fits(object, true)),
    ];
    const start: State = { ...this.#rest, objects: new Map(visible) };
    const draft = { ...draftOf(start), serial: 0 };
    const hides = (address: ObjectAddress): boolean =>
      isMocked(address, draft.objects.get(objectId(address))?.provider);
    const record = (update: StateUpdate): void => {
      const { remove = [], put = [], settles } = update;
      const isKept = ({ address }: StateObject): boolean => !this.#imported.has(objectId(address));
      const made = put.filter((object) => fits(object, false) && isKept(object));
      this.store?.writer.record({ remove: remove.filter((address) => !hides(address)), put: made, settles });
      for (const address of remove) (hides(address) ? this.#mocked : this.#real).delete(objectId(address));
      for (const object of put) (fits(object, true) ? this.#mocked : this.#real).set(objectId(object.address), object);
      applyUpdate(draft, update);
      this.#rest = draft;
    };
    const flush = async (): Promise<void> => this.store?.writer.flush();
    const writer: StateWriter = {
      current: draft,
      reset: (state) => {
        record(replacement(draft, state));
        return flush();
      },
      intend: (intent) => (hides(intent.address) ? undefined : this.store?.writer.intend(intent)),
      record,
      flush,
    };
    return {
      stored: { state: start, exists: true, digest: "", unsettled: [] },
      writer,
      broken: this.store?.broken ?? new AbortController().signal,
      // No plan of a test is saved, so none can be stale.
      digest: () => "",
      close: async () => {},
    };
  }
}
