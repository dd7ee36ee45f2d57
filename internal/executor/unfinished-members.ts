import { objectId, type ObjectId } from "../addresses/resource.ts";
import { unfinishedMembers, withUnfinishedMembers } from "../objects/rollout-notes.ts";
import type { StateObject, StateUpdate } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Records } from "./records.ts";

/**
 * Keeps in state which members of rollouts are under way. One object holds the note of each: one of the member's own,
 * or while it has none, any other.
 */
export class UnfinishedMembers {
  /** By the member's name. Undefined while the state has no object at all. */
  readonly #holders = new Map<string, ObjectId | undefined>();
  readonly #notes = new Map<ObjectId | undefined, string[]>();

  constructor(private readonly records: Records) {
    for (const [id, object] of records.objects) for (const name of unfinishedMembers(object)) this.#note(name, id);
  }

  has(name: string): boolean {
    return this.#holders.has(name);
  }

  add(name: string, own: readonly ObjectId[]): void {
    if (this.has(name)) return;
    const holder = this.#firstStored(own) ?? this.#firstStored(this.records.objects.keys());
    this.#note(name, holder);
    this.#store(holder);
  }

  remove(name: string): void {
    const holder = this.#holders.get(name);
    if (!this.#holders.delete(name)) return;
    this.#notes.set(holder, this.#notes.get(holder)?.filter((each) => each !== name) ?? []);
    this.#store(holder);
  }

  #note(name: string, holder: ObjectId | undefined): void {
    this.records.amend ??= (update) => this.#withNotes(update);
    this.#holders.set(name, holder);
    getOrAdd(this.#notes, holder, () => []).push(name);
  }

  #store(holder: ObjectId | undefined): void {
    const object = holder && this.records.objects.get(holder);
    if (object) this.records.record({ put: [object] });
  }

  /** A data source will not do, since a plan writes its object anew. */
  #firstStored(candidates: Iterable<ObjectId>, leaving?: ReadonlySet<ObjectId>): ObjectId | undefined {
    for (const id of candidates)
      if (this.records.objects.get(id)?.address.mode === "managed" && !leaving?.has(id)) return id;
    return undefined;
  }

  /** A note moves on in the very update that removes its holder, so no crash can come between. */
  #withNotes(update: StateUpdate): StateUpdate {
    const put = new Map<ObjectId, StateObject>(update.put?.map((object) => [objectId(object.address), object]));
    const leaving = new Set(update.remove?.map(objectId).filter((id) => !put.has(id)));
    const written = [...put].find(([, { address }]) => address.mode === "managed")?.[0];
    for (const from of [...leaving, ...(written ? [undefined] : [])]) {
      const names = this.#notes.get(from) ?? [];
      this.#notes.delete(from);
      for (const name of names) {
        const holder = written ?? this.#firstStored(this.records.objects.keys(), leaving);
        this.#note(name, holder);
        const object = holder && (put.get(holder) ?? this.records.objects.get(holder));
        if (holder && object) put.set(holder, object);
      }
    }
    const noted = Array.from(put, ([id, object]) => withUnfinishedMembers(object, this.#notes.get(id) ?? []));
    return noted.length > 0 ? { ...update, put: noted } : update;
  }
}
