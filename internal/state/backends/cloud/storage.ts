// The `cloud` block and the `remote` backend: which workspaces of an organization a configuration means.
import { textAt } from "../../../credentials/sources.ts";
import type { Json, JsonObject } from "../../../values/encodings/json-text.ts";
import { DEFAULT_WORKSPACE } from "../../backend.ts";
import type { Storage } from "../../storage.ts";
import { USUAL_HOST, type Hosts, type Options } from "../options.ts";
import { CloudApi, documentOf } from "./api.ts";
import { CloudWorkspace } from "./workspace.ts";

export async function cloudStorage(options: Options, hosts: Hosts): Promise<Storage> {
  const workspaces = options.nested("workspaces");
  const project = workspaces?.text("project") ?? options.environment.TF_CLOUD_PROJECT;
  const tags = { names: workspaces?.texts("tags") ?? [], pairs: workspaces?.textMap("tags") ?? [] };
  const tagged = tags.names.length + tags.pairs.length > 0;
  if (workspaces?.text("tags")) throw new Error('tags must be a list or a map, as in tags = ["web"]');
  workspaces?.exclusive("name", "tags");
  const name = tagged ? undefined : (workspaces?.text("name") ?? options.environment.TF_WORKSPACE);
  if (!tagged && !name) throw new Error("Set name or tags in its workspaces block, or else TF_WORKSPACE");
  const api = await connect(options.text("hostname", "TF_CLOUD_HOSTNAME"), options, hosts);
  const organization = new Organization(api, options.required("organization", "TF_CLOUD_ORGANIZATION"), options);
  return name ? organization.one(name, name, project) : organization.many({ prefix: "", tags, project });
}

export async function remoteStorage(options: Options, hosts: Hosts): Promise<Storage> {
  const workspaces = options.nested("workspaces");
  workspaces?.exclusive("name", "prefix");
  const [name, prefix = ""] = [workspaces?.text("name"), workspaces?.text("prefix")];
  if (!name && !prefix) throw new Error("Set name or prefix in its workspaces block");
  const api = await connect(options.text("hostname"), options, hosts);
  const organization = new Organization(api, options.required("organization"), options);
  return name ? organization.one(name, DEFAULT_WORKSPACE) : organization.many({ prefix, tags: NO_TAGS });
}

async function connect(host = USUAL_HOST, options: Options, hosts: Hosts): Promise<CloudApi> {
  const token = options.text("token") ?? (await hosts.token(host));
  if (!token) throw new Error(`There is no token for ${host}. Run "cairn login ${host}", or set TF_TOKEN_<host>`);
  return new CloudApi(host, await hosts.service(host, "tfe.v2"), token.trim(), options);
}

/** Tags are plain names, or keys with values. */
interface Tags {
  readonly names: readonly string[];
  readonly pairs: readonly (readonly [string, string])[];
}

const NO_TAGS: Tags = { names: [], pairs: [] };

/** What the workspaces of one configuration have in common, and what a new one is given. */
interface Selection {
  readonly prefix: string;
  readonly tags: Tags;
  readonly project?: string;
}

class Organization {
  readonly #address: string;

  constructor(
    private readonly api: CloudApi,
    private readonly name: string,
    private readonly options: Options,
  ) {
    this.#address = `organizations/${encodeURIComponent(name)}`;
  }

  /** `alias` is what `terraform.workspace` gives. */
  one(name: string, alias: string, project?: string): Storage {
    return {
      defaultWorkspace: alias,
      workspaces: async () => {
        // Nothing else would show a wrong organization or token before the first plan.
        await this.api.send("GET", `${this.#address}/entitlement-set`);
        return [];
      },
      slot: (workspace) => {
        if (workspace === alias) return this.#workspace(name, { prefix: "", tags: NO_TAGS, project });
        throw new Error(
          `This configuration has only the workspace "${alias}". Unset TF_WORKSPACE, or run "cairn init"`,
        );
      },
    };
  }

  many(selection: Selection): Storage {
    return {
      defaultWorkspace: null,
      workspaces: async () => (await this.#names(selection)).map((name) => name.slice(selection.prefix.length)),
      slot: (workspace) => {
        if (workspace !== DEFAULT_WORKSPACE) return this.#workspace(selection.prefix + workspace, selection);
        throw new Error(
          'This backend has no default workspace. Set TF_WORKSPACE, or run "cairn workspace select NAME"',
        );
      },
    };
  }

  #workspace(name: string, selection: Selection): CloudWorkspace {
    return new CloudWorkspace(this.api, {
      key: `${this.name}/${name}`,
      address: `${this.#address}/workspaces/${encodeURIComponent(name)}`,
      alwaysLocal: Boolean(this.options.environment.TF_FORCE_LOCAL_BACKEND),
      create: () => this.#create(name, selection),
      // Names are shared by a whole organization, so this one may hold the state of another configuration.
      belongs: async () =>
        selection.tags === NO_TAGS || (await this.#names({ ...selection, prefix: name })).includes(name),
    });
  }

  async #names({ prefix, tags: { names, pairs }, project }: Selection): Promise<string[]> {
    const filters: Record<string, string> = {};
    if (prefix) filters["search[name]"] = prefix;
    if (project) filters["filter[project][id]"] = await this.#projectId(project);
    if (names.length > 0) filters["search[tags]"] = names.join(",");
    for (const [index, [key, value]] of pairs.entries()) {
      filters[`filter[tagged][${index}][key]`] = key;
      filters[`filter[tagged][${index}][value]`] = value;
    }
    const found = await this.api.list(`${this.#address}/workspaces`, filters);
    return found.map((each) => textAt(each, "attributes", "name") ?? "").filter((name) => name.startsWith(prefix));
  }

  async #projectId(name: string): Promise<string> {
    const projects = await this.api.list(`${this.#address}/projects`, { "filter[names]": name });
    const id = textAt(
      projects.find((each) => textAt(each, "attributes", "name") === name),
      "id",
    );
    if (id === undefined) throw new Error(`The organization has no project "${name}". Create it there first`);
    return id;
  }

  /** A new workspace would otherwise run remotely, as its organization's default is. */
  async #create(name: string, { tags: { names, pairs }, project }: Selection): Promise<Json | undefined> {
    const related = (type: string, all: readonly JsonObject[]): Json | undefined =>
      all.length > 0 ? { data: all.map((attributes) => ({ type, attributes })) } : undefined;
    const relationships = {
      project: project ? { data: { type: "projects", id: await this.#projectId(project) } } : undefined,
      tags: related(
        "tags",
        names.map((tag) => ({ name: tag })),
      ),
      "tag-bindings": related(
        "tag-bindings",
        pairs.map(([key, value]) => ({ key, value })),
      ),
    };
    const data = { type: "workspaces", attributes: { name, "execution-mode": "local" }, relationships };
    return documentOf(await this.api.send("POST", `${this.#address}/workspaces`, { data })).data;
  }
}
