// The objects of one kind in one namespace of a cluster.
import { kubernetesCluster } from "../../credentials/kubernetes.ts";
import { jsonIn, renewing, textAt } from "../../credentials/sources.ts";
import type { Headers } from "../../platform/http/request.ts";
import type { Options } from "./options.ts";
import { Service, urlOf } from "./service.ts";

type Texts = Readonly<Record<string, string | undefined>>;

/** A Secret or a Lease. What else it holds is passed back as it came. */
export interface KubeObject {
  readonly metadata: {
    readonly name: string;
    readonly resourceVersion?: string;
    readonly labels?: Texts;
    readonly annotations?: Texts;
  };
  readonly data?: Texts;
  readonly spec?: { readonly holderIdentity?: string };
}

const [NOT_FOUND, CONFLICT] = [404, 409];
const JSON_BODY = { "content-type": "application/json" };
/** So that a list does not carry every state. */
const ONLY_METADATA = { accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json" };

export interface Namespace {
  readonly name: string;
  readonly host: string;
  readonly secrets: Objects;
  readonly leases: Objects;
}

export async function openNamespace(options: Options): Promise<Namespace> {
  const name = options.text("namespace", "KUBE_NAMESPACE") ?? "default";
  const exec = options.nested("exec");
  const plugin = exec && {
    apiVersion: exec.required("api_version"),
    command: exec.required("command"),
    args: exec.texts("args"),
    env: Object.fromEntries(exec.textMap("env")),
  };
  const { server, run, signIn } = await kubernetesCluster(options, options.texts("config_paths"), plugin);
  // A plugin may hand out a certificate, which takes new connections.
  const service = renewing(async () => {
    const { value, expires } = await signIn();
    const complaint = ({ bytes }: { bytes: Buffer }): string | undefined => textAt(jsonIn(bytes.toString()), "message");
    const setup = { name: "Kubernetes", tls: value.tls, authorize: async () => value.headers, complaint };
    return { value: new Service(run, setup), expires };
  });
  const objects = (group: string, kind: string): Objects =>
    new Objects(service, `${server}/${group}/namespaces/${encodeURIComponent(name)}/${kind}`);
  return {
    name,
    host: new URL(server).host,
    secrets: objects("api/v1", "secrets"),
    leases: objects("apis/coordination.k8s.io/v1", "leases"),
  };
}

export class Objects {
  constructor(
    private readonly service: () => Promise<Service>,
    private readonly url: string,
  ) {}

  get(name: string): Promise<KubeObject | undefined> {
    return this.#send("GET", urlOf(this.url, `/${name}`), {}, undefined, NOT_FOUND);
  }

  async list(labelSelector: string): Promise<KubeObject[]> {
    const url = urlOf(this.url, "", { labelSelector });
    return (await this.#send<{ items?: KubeObject[] }>("GET", url, ONLY_METADATA))?.items ?? [];
  }

  /** Replaces the version that the object names, or else creates it. Gives nothing if another write came first. */
  save(object: KubeObject): Promise<KubeObject | undefined> {
    const { name, resourceVersion } = object.metadata;
    return resourceVersion
      ? this.#send("PUT", urlOf(this.url, `/${name}`), JSON_BODY, object, CONFLICT, NOT_FOUND)
      : this.#send("POST", urlOf(this.url, ""), JSON_BODY, object, CONFLICT);
  }

  /** With a version, leaves any other alone. */
  async delete(name: string, resourceVersion?: string): Promise<void> {
    const condition = { preconditions: { resourceVersion } };
    await this.#send("DELETE", urlOf(this.url, `/${name}`), JSON_BODY, condition, NOT_FOUND, CONFLICT);
  }

  async #send<T>(
    method: string,
    url: URL,
    headers: Headers,
    json?: object,
    ...expected: number[]
  ): Promise<T | undefined> {
    const call = { method, url, headers, body: json && JSON.stringify(json) };
    const { ok, bytes } = await (await this.service()).send(call, ...expected);
    const answer = jsonIn(bytes.toString());
    // Another server's 404 must not pass for a state that does not exist.
    if (!answer?.kind) throw new Error(`The server at ${url.host} does not answer as Kubernetes does`);
    return ok ? (answer as T) : undefined;
  }
}
