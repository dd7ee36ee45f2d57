// One workspace of an organization: its versions of the state, and its lock.
import { createHash } from "node:crypto";
import { textAt, valueAt } from "../../../credentials/sources.ts";
import { isJsonObject, stringifyJson, type Json } from "../../../values/encodings/json-text.ts";
import { recordIn } from "../../format/shape.ts";
import { LockLost, type Busy, type Held, type LockInfo, type Slot } from "../../storage.ts";
import { documentOf, type CloudApi } from "./api.ts";

const CONFLICT = 409;

export interface WorkspaceSetup {
  /** `ORGANIZATION/NAME`, which is also the ID of its lock. */
  readonly key: string;
  readonly address: string;
  /** Plans and applies run here, whatever its execution mode is. */
  readonly alwaysLocal: boolean;
  create(): Promise<Json | undefined>;
  belongs(): Promise<boolean>;
}

const base64 = (text: string): string => Buffer.from(text).toString("base64");

const reasonOf = (workspace: Json | undefined): string | undefined => textAt(workspace, "attributes", "locked-reason");

export class CloudWorkspace implements Slot {
  readonly name: string;
  readonly key: string;
  #id: string | undefined;
  #latest: { readonly version: string | undefined; readonly text: string } | undefined;

  constructor(
    private readonly api: CloudApi,
    private readonly setup: WorkspaceSetup,
  ) {
    this.key = setup.key;
    this.name = `${api.host}/${setup.key}`;
  }

  async prepare(operation: string): Promise<void> {
    const found = await this.api.find(this.setup.address);
    if (found && !(await this.setup.belongs()))
      throw new Error("The workspace lacks the tags or the project of the cloud block, so it may be another's");
    const workspace = found ?? (await this.setup.create());
    const mode = textAt(workspace, "attributes", "execution-mode");
    const isRemote = mode === undefined ? valueAt(workspace, "attributes", "operations") === true : mode !== "local";
    // Its variables and credentials are on the server, so a plan made here would not be the same.
    if (!isRemote || this.setup.alwaysLocal || !["plan", "apply"].includes(operation)) return;
    throw new Error(
      "The workspace runs remotely, and cairn runs only on this machine. In the workspace's Settings, under General, " +
        'set the Execution Mode to "Local". Then give cairn the variables and credentials that the workspace held',
    );
  }

  async read(): Promise<string | undefined> {
    const workspace = await this.#find();
    const current = await this.api.find(`workspaces/${textAt(workspace, "id")}/current-state-version`);
    if (!current && !valueAt(workspace, "relationships", "current-state-version", "data")) return undefined;
    const [version, address] = [textAt(current, "id"), textAt(current, "attributes", "hosted-state-download-url")];
    if (!address) throw new Error("The workspace has a state that the token may not read, or that is not stored yet");
    if (!this.#latest || this.#latest.version !== version)
      this.#latest = { version, text: (await this.api.send("GET", address)).bytes.toString() };
    return this.#latest.text;
  }

  async write(text: string): Promise<void> {
    const { serial, lineage, outputs } = recordIn(text) ?? {};
    const attributes = {
      serial,
      lineage,
      md5: createHash("md5").update(text).digest("hex"),
      state: base64(text),
      // Other workspaces and OpenTofu's `output` read these. An encrypted state has none.
      "json-state-outputs": isJsonObject(outputs) ? base64(stringifyJson(outputs)) : undefined,
      // Only a forced push or a migration gets here with another lineage.
      force: this.#latest && recordIn(this.#latest.text)?.lineage !== lineage ? true : undefined,
    };
    const data = { type: "state-versions", attributes };
    const answer = await this.api.send("POST", await this.#at("state-versions"), { data }, CONFLICT);
    if (answer.ok) this.#latest = { version: textAt(documentOf(answer).data, "id"), text };
    // When an answer is lost, the retry finds this very state.
    else if ((await this.read()) !== text) throw this.api.refusal(answer);
  }

  async remove(): Promise<void> {
    await this.api.send("DELETE", this.setup.address);
  }

  async lock({ ID, Operation, Who }: LockInfo): Promise<Held | Busy> {
    const reason = `Locked by cairn for ${Operation}, by ${Who} (${ID})`;
    const answer = await this.api.send("POST", await this.#at("actions/lock"), { reason }, CONFLICT);
    const shown = answer.ok ? reasonOf(documentOf(answer).data) : (await this.#lockState()).reason;
    if (!answer.ok && shown !== reason)
      return { kind: "busy", holder: { ID: this.key, Info: shown }, endsWithHolder: false };
    // The server knows only the token's user, who may be running twice, so the reason tells whose lock it is. Older
    // servers never give it back.
    const isOurs = async (): Promise<boolean> => {
      const now = await this.#lockState();
      return now.locked && (now.reason === reason || (!now.reason && !shown));
    };
    return {
      kind: "held",
      async verify() {
        if (!(await isOurs())) throw new LockLost("the workspace was unlocked");
      },
      release: async () => ((await isOurs()) ? this.#unlock("unlock") : undefined),
    };
  }

  async forceUnlock(id: string): Promise<void> {
    if (id !== this.key) throw new Error(`The ID of this workspace's lock is ${this.key}`);
    await this.#unlock("force-unlock");
  }

  async #unlock(action: string): Promise<void> {
    const answer = await this.api.send("POST", await this.#at(`actions/${action}`), undefined, CONFLICT);
    if (!answer.ok && (await this.#lockState()).locked) throw this.api.refusal(answer);
  }

  async #lockState(): Promise<{ locked: boolean; reason: string | undefined }> {
    const workspace = await this.api.find(this.setup.address);
    return { locked: valueAt(workspace, "attributes", "locked") === true, reason: reasonOf(workspace) };
  }

  /** One that is hidden from the token looks like one that does not exist, so neither counts as an empty state. */
  async #find(): Promise<Json> {
    const workspace = await this.api.find(this.setup.address);
    if (!workspace) throw new Error('The token may not use the workspace, or "cairn init" has not created it yet');
    return workspace;
  }

  /** An address under the workspace's ID. */
  async #at(path: string): Promise<string> {
    this.#id ??= textAt(await this.#find(), "id");
    return `workspaces/${this.#id}/${path}`;
  }
}
