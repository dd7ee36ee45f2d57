// A Secret for each workspace, locked by a Lease. Both carry the labels by which OpenTofu finds them.
import { gzipSync } from "node:zlib";
import { sha256 } from "../../platform/files/digest.ts";
import { parseLockInfo } from "../lock.ts";
import { Unreachable, type Busy, type Held, type JournalStorage, type LockInfo } from "../storage.ts";
import type { Slot, Storage } from "../storage.ts";
import { unzipped } from "./gzip.ts";
import { openNamespace, type KubeObject, type Namespace, type Objects } from "./kubernetes-api.ts";
import { forceRecords, takeRecords, type LockRecord } from "./lock-records.ts";
import { journalInPieces, type ObjectFolder } from "./object-journal.ts";
import type { Options } from "./options.ts";
import { changedMeanwhile } from "./service.ts";

type Labels = Readonly<Record<string, string>>;

const LARGEST_SECRET = 2 ** 20;
const LOCK_INFO = "app.terraform.io/lock-info";

/** What can be both a label's value and a part of an object's name. */
const WORD = /^[a-z\d](?:[a-z\d.-]{0,61}[a-z\d])?$/;
const WORD_RULE = 'may hold only up to 63 small letters, digits, "-" and ".", since it names a Secret';

const ADVICE = 'Move it to another backend with "cairn init -migrate-state", or split the configuration';
const TOO_LARGE = `Compressed, the state is larger than the 1 MB that a Secret holds. ${ADVICE}`;

const LIMIT: Slot["limit"] = {
  advice: `A Secret holds 1 MB of compressed state. ${ADVICE}`,
  shareOf: (stored) => gzipSync(stored).length / LARGEST_SECRET,
};

export async function kubernetesStorage(options: Options): Promise<Storage> {
  const suffix = options.required("secret_suffix");
  if (!WORD.test(suffix)) throw new Error(`secret_suffix ${WORD_RULE}`);
  const namespace = await openNamespace(options);
  const labels = Object.fromEntries(options.textMap("labels"));
  return {
    async workspaces() {
      const secrets = await namespace.secrets.list(`tfstate=true,tfstateSecretSuffix=${suffix}`);
      return [...new Set(secrets.flatMap(({ metadata }) => metadata.labels?.tfstateWorkspace ?? []))];
    },
    slot(workspace) {
      if (!WORD.test(workspace)) throw new Error(`Here a workspace's name ${WORD_RULE}`);
      return new StateSecret(namespace, workspace, suffix, labels);
    },
  };
}

const bytesIn = (secret: KubeObject, key: string): Buffer => Buffer.from(secret.data?.[key] ?? "", "base64");

class StateSecret implements Slot {
  readonly name: string;
  readonly key: string;
  readonly journal: JournalStorage;
  readonly limit = LIMIT;
  readonly #secrets: Objects;
  readonly #lease: Lease;
  /** As it would be created, and as it was last read or written. */
  readonly #fresh: KubeObject;
  #stored: KubeObject | undefined;
  /** The further Secrets over which Terraform has spread a large state. */
  #overflow: string[] = [];

  constructor({ secrets, leases, ...namespace }: Namespace, workspace: string, suffix: string, given: Labels) {
    const name = `tfstate-${workspace}-${suffix}`;
    const own = { tfstate: "true", tfstateSecretSuffix: suffix, tfstateWorkspace: workspace };
    const labels = { "app.kubernetes.io/managed-by": "terraform", ...given, ...own };
    this.key = `${namespace.name}/${name}`;
    this.name = `kubernetes://${namespace.host}/${this.key}`;
    this.#secrets = secrets;
    this.#fresh = { metadata: { name, labels, annotations: { encoding: "gzip" } } };
    this.#lease = new Lease(leases, { name: `lock-${name}`, labels });
    const journal = journalInPieces(journalSecrets(secrets, this.name, name, given), LARGEST_SECRET);
    // An apply whose snapshots could not be stored must not begin.
    const prepare = async (): Promise<void> => {
      if (this.#overflow.length > 0) throw new Error(TOO_LARGE);
      await journal.prepare();
    };
    this.journal = { ...journal, prepare };
  }

  async read(): Promise<string | undefined> {
    const { name, labels } = this.#fresh.metadata;
    const secret = (this.#stored = await this.#secrets.get(name));
    if (!secret) return undefined;
    // The workspace a-b with the suffix c has the same Secret as the workspace a with the suffix b-c.
    const suffix = secret.metadata.labels?.tfstateSecretSuffix;
    if (suffix && suffix !== labels?.tfstateSecretSuffix)
      throw new Error(`It is the state of the secret_suffix "${suffix}"`);
    const pieces = [bytesIn(secret, "tfstate")];
    const overflow: string[] = [];
    while (pieces.at(-1)?.length === LARGEST_SECRET) {
      const next = await this.#secrets.get(`${name}-part-${pieces.length}`);
      if (!next) break;
      pieces.push(bytesIn(next, "tfstate"));
      overflow.push(next.metadata.name);
    }
    this.#overflow = overflow;
    return secret.data?.tfstate === undefined ? undefined : unzipped(Buffer.concat(pieces));
  }

  async write(text: string): Promise<void> {
    const bytes = gzipSync(text);
    if (bytes.length > LARGEST_SECRET) throw new Error(TOO_LARGE);
    const old = this.#stored ?? this.#fresh;
    const metadata = { ...old.metadata, labels: { ...old.metadata.labels, ...this.#fresh.metadata.labels } };
    const saved = await this.#secrets.save({
      ...old,
      metadata,
      data: { ...old.data, tfstate: bytes.toString("base64") },
    });
    if (!saved) throw changedMeanwhile();
    this.#stored = saved;
    await this.#removeOverflow();
  }

  async remove(): Promise<void> {
    await this.#secrets.delete(this.#fresh.metadata.name);
    this.#stored = undefined;
    this.#lease.outlivesLock = false;
    await this.#removeOverflow();
  }

  async #removeOverflow(): Promise<void> {
    for (const name of this.#overflow) await this.#secrets.delete(name);
    this.#overflow = [];
  }

  lock(info: LockInfo): Promise<Held | Busy> {
    return takeRecords([this.#lease], info);
  }

  forceUnlock(id: string): Promise<void> {
    return forceRecords([this.#lease], id);
  }
}

/** It stays between runs, and is locked while it names a holder. */
class Lease implements LockRecord {
  /** False once the state is deleted. */
  outlivesLock = true;

  constructor(
    private readonly leases: Objects,
    private readonly metadata: KubeObject["metadata"],
  ) {}

  async create(text: string): Promise<boolean> {
    const lease = (await this.leases.get(this.metadata.name)) ?? { metadata: this.metadata };
    return !lease.spec?.holderIdentity && this.#name(lease, text);
  }

  async read(): Promise<string | undefined> {
    const lease = await this.leases.get(this.metadata.name);
    const ID = lease?.spec?.holderIdentity;
    return ID ? JSON.stringify({ ...parseLockInfo(lease.metadata.annotations?.[LOCK_INFO]), ID }) : undefined;
  }

  async delete(text: string): Promise<void> {
    const lease = await this.leases.get(this.metadata.name);
    if (!lease || lease.spec?.holderIdentity !== parseLockInfo(text).ID) return;
    if (!this.outlivesLock) await this.leases.delete(this.metadata.name, lease.metadata.resourceVersion);
    else if (!(await this.#name(lease, undefined))) throw new Unreachable("The Lease changed meanwhile");
  }

  async #name(lease: KubeObject, holder: string | undefined): Promise<boolean> {
    const metadata = { ...lease.metadata, annotations: { ...lease.metadata.annotations, [LOCK_INFO]: holder } };
    const spec = { ...lease.spec, holderIdentity: parseLockInfo(holder).ID };
    return (await this.leases.save({ ...lease, metadata, spec })) !== undefined;
  }
}

/** They lack the state's own labels, so no tool takes one for a workspace or for a piece of the state. */
function journalSecrets(secrets: Objects, slot: string, state: string, given: Labels): ObjectFolder {
  const prefix = `${state}.journal.`;
  // The state's name may be too long for a label.
  const owner = sha256(state).slice(0, 32);
  const labels = { ...given, "app.kubernetes.io/managed-by": "cairn", cairnJournal: owner };
  return {
    name: `${slot}.journal.`,
    list: async () =>
      (await secrets.list(`cairnJournal=${owner}`)).map(({ metadata }) => metadata.name.slice(prefix.length)),
    get: (part) => secrets.get(prefix + part).then((secret) => secret && bytesIn(secret, "journal")),
    async put(part, content) {
      const secret = { metadata: { name: prefix + part, labels }, data: { journal: content.toString("base64") } };
      if (await secrets.save(secret)) return;
      // An earlier try has arrived.
      const earlier = await secrets.get(prefix + part);
      if (!(await secrets.save({ ...secret, ...earlier, data: secret.data }))) throw changedMeanwhile();
    },
    delete: (part) => secrets.delete(prefix + part),
  };
}
