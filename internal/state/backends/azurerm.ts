// A blob in Azure Storage for each workspace, locked by a lease on that blob. Its metadata says who holds the lease.
import { textAt } from "../../credentials/sources.ts";
import type { Headers } from "../../platform/http/request.ts";
import { DEFAULT_WORKSPACE } from "../backend.ts";
import { parseLockInfo } from "../lock.ts";
import { Denied, LockLost, type Busy, type Held, type JournalStorage, type LockInfo } from "../storage.ts";
import type { Slot, Storage } from "../storage.ts";
import { Container, type BlobAnswer } from "./azurerm-container.ts";
import { forceRecords } from "./lock-records.ts";
import { objectJournal } from "./object-journal.ts";
import type { Options } from "./options.ts";
import { changedMeanwhile } from "./service.ts";

const HOLDER = "x-ms-meta-terraformlockid";

/** The refusals that mean that a lease is not, or no longer, the caller's. */
const NOT_OURS = [
  "LeaseIdMismatchWithBlobOperation",
  "LeaseNotPresentWithBlobOperation",
  "LeaseLost",
  "BlobNotFound",
  "LeaseIdMismatchWithLeaseOperation",
  "LeaseNotPresentWithLeaseOperation",
];
const CHANGED = ["ConditionNotMet", "BlobAlreadyExists"];

export async function azurermStorage(options: Options): Promise<Storage> {
  const key = options.required("key");
  const container = await Container.open(options);
  const snapshot = options.flag("snapshot", "ARM_SNAPSHOT");
  return {
    workspaces: async () => (await container.names(`${key}env:`)).filter((name) => /^[^/]+$/.test(name)),
    slot(workspace) {
      const blob = workspace === DEFAULT_WORKSPACE ? key : `${key}env:${workspace}`;
      // Not after the blob's own name, where it would be listed with the workspaces.
      return new StateBlob(container, blob, `${key}.journal/${workspace}/`, snapshot);
    },
  };
}

class StateBlob implements Slot {
  readonly name: string;
  readonly key: string;
  readonly journal: JournalStorage;
  #lease: Headers = {};
  /** What the next write must find, and the metadata that it must repeat if that is not to be lost. */
  #condition: Headers = {};
  #metadata: Headers = {};
  #isEmpty = true;

  constructor(
    private readonly container: Container,
    private readonly blob: string,
    journalPrefix: string,
    /** Azure's own snapshot of the blob is still to be taken. One a run is enough. */
    private wantsCopy: boolean,
  ) {
    this.key = `${container.key}/${blob}`;
    this.name = `${container.url}/${blob}`;
    this.journal = objectJournal({
      name: `${container.url}/${journalPrefix}`,
      list: () => container.names(journalPrefix),
      get: (part) => container.get(journalPrefix + part).then(({ ok, bytes }) => (ok ? bytes : undefined)),
      put: (part, content) => container.put(journalPrefix + part, content),
      delete: (part) => container.delete(journalPrefix + part),
    });
  }

  /** An empty blob is one that was made to be locked. */
  async read(): Promise<string | undefined> {
    const answer = await this.container.get(this.blob);
    this.#condition = answer.ok ? ifStill(answer) : { "if-none-match": "*" };
    this.#metadata = metadataOf(answer);
    this.#isEmpty = !answer.ok || answer.bytes.length === 0;
    return this.#isEmpty ? undefined : answer.bytes.toString();
  }

  async write(text: string): Promise<void> {
    const { container, blob } = this;
    if (this.wantsCopy && !this.#isEmpty) {
      await container.send(blob, { method: "PUT", query: { comp: "snapshot" }, headers: container.encryption });
    }
    [this.wantsCopy, this.#isEmpty] = [false, false];
    const headers = { ...this.#lease, ...this.#condition, ...this.#metadata };
    const answer = await container.put(blob, text, headers, [...CHANGED, ...NOT_OURS]);
    // The check that follows also finds a lost lease.
    if (!answer.ok) throw changedMeanwhile();
    this.#condition = ifStill(answer);
  }

  remove(): Promise<void> {
    return this.container.delete(this.blob, this.#lease);
  }

  async lock(info: LockInfo): Promise<Held | Busy> {
    const asked = { "x-ms-proposed-lease-id": info.ID, "x-ms-lease-duration": "-1" };
    const acquire = (): Promise<BlobAnswer> =>
      this.#onLease("acquire", asked, ["BlobNotFound", "LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"]);
    let answer = await acquire();
    let created: BlobAnswer | undefined;
    if (answer.code === "BlobNotFound") {
      created = await this.container.put(this.blob, "", { "if-none-match": "*" }, [...CHANGED, "LeaseIdMissing"]);
      answer = await acquire();
    }
    if (!answer.ok) return { kind: "busy", holder: holderOf(await this.#properties()) ?? {}, endsWithHolder: false };

    this.#lease = { "x-ms-lease-id": info.ID };
    const release = (): Promise<void> => this.#release(created?.ok ?? false);
    const verify = async (): Promise<void> => {
      if ((await this.#properties(this.#lease)).ok) return;
      const holder = holderOf(await this.#properties());
      throw new LockLost(holder ? `${holder.Who ?? "another run"} has it now` : "it was removed");
    };
    try {
      const holder = Buffer.from(JSON.stringify(info)).toString("base64");
      await this.#setHolder(await this.#properties(), this.#lease, holder);
    } catch (error) {
      await Promise.allSettled([this.#onLease("release", this.#lease, NOT_OURS)]);
      throw error;
    }
    return { kind: "held", verify, release };
  }

  /** A blob that was made only for the lock goes with it, or a plan would leave a workspace behind. */
  async #release(wasCreated: boolean): Promise<void> {
    const properties = await this.#properties(this.#lease);
    if (!properties.ok) return;
    try {
      if (wasCreated && properties.headers["content-length"] === "0") return await this.remove();
    } catch (error) {
      if (!(error instanceof Denied)) throw error;
    }
    await this.#setHolder(properties, this.#lease, undefined);
    await this.#onLease("release", this.#lease, NOT_OURS);
  }

  async forceUnlock(id: string): Promise<void> {
    const properties = await this.#properties();
    const holder = holderOf(properties);
    const breakLease = async (): Promise<void> => {
      await this.#onLease("break", { ...ifStill(properties), "x-ms-lease-break-period": "0" }, []);
      await this.#setHolder(properties, ifStill(properties), undefined, [...CHANGED, "LeaseIdMissing"]);
    };
    await forceRecords([{ read: async () => holder && JSON.stringify(holder), delete: breakLease }], id);
  }

  #properties(lease: Headers = {}): Promise<BlobAnswer> {
    const headers = { ...this.container.decryption, ...lease };
    return this.container.send(this.blob, { method: "HEAD", headers, expected: NOT_OURS });
  }

  #onLease(action: string, more: Headers, expected: readonly string[]): Promise<BlobAnswer> {
    const headers = { ...more, "x-ms-lease-action": action };
    return this.container.send(this.blob, { method: "PUT", query: { comp: "lease" }, headers, expected });
  }

  async #setHolder(
    properties: BlobAnswer,
    condition: Headers,
    holder?: string,
    expected?: readonly string[],
  ): Promise<void> {
    const { [HOLDER]: _, ...others } = metadataOf(properties);
    const headers = { ...others, ...(holder && { [HOLDER]: holder }), ...condition, ...this.container.encryption };
    await this.container.send(this.blob, { method: "PUT", query: { comp: "metadata" }, headers, expected });
  }
}

const ifStill = ({ headers: { etag } }: BlobAnswer): Headers => (etag ? { "if-match": etag } : {});

function metadataOf({ headers }: BlobAnswer): Headers {
  const own = Object.entries(headers).filter(([name]) => name.startsWith("x-ms-meta-"));
  return Object.fromEntries(own.map(([name, value]) => [name, String(value)]));
}

/** A run may die before it has named itself. The blob's version then serves as the ID to unlock it by. */
function holderOf({ headers }: BlobAnswer): Partial<LockInfo> | undefined {
  if (headers["x-ms-lease-status"] !== "locked") return undefined;
  const named = parseLockInfo(Buffer.from(textAt(headers, HOLDER) ?? "", "base64").toString());
  return { ID: headers.etag?.replaceAll('"', ""), ...named };
}
