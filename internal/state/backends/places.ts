// Where a backend's settings put a state, told without a connection and whatever the credentials.
import { posix } from "node:path";
import { sha256 } from "../../platform/files/digest.ts";
import { DEFAULT_WORKSPACE } from "../backend.ts";
import { localStorage } from "./local.ts";
import { USUAL_HOST, type Options } from "./options.ts";

export interface Place {
  /** Tells it from the other states of its server. It holds no credential. */
  readonly key: string;
  /** Empty for the service's usual one. */
  readonly server: string;
}

interface Locator {
  /** The only arguments that it depends on. */
  readonly arguments: readonly string[];
  /** Throws where one that it needs is not set. */
  locate(options: Options, workspace: string): Place | Promise<Place>;
}

const locator = (names: string, locate: Locator["locate"]): Locator => ({ arguments: names.split(" "), locate });

function hostOf(address = ""): string {
  const url = address.includes("://") ? address : `http://${address}`;
  return (URL.canParse(url) ? new URL(url).host : address).replace(/^(127\.0\.0\.1|\[::1\])(?=:|$)/, "localhost");
}

const suffixed = (key: string, separator: string, workspace: string): string =>
  workspace === DEFAULT_WORKSPACE ? key : key + separator + workspace;

function inOrganization(options: Options, name: string, ...variables: readonly [string, string] | []): Place {
  return {
    key: `cloud:${options.required("organization", ...variables.slice(0, 1))}/${name}`,
    server: hostOf(options.text("hostname", ...variables.slice(1)) ?? USUAL_HOST),
  };
}

const KUBECONFIG_ARGUMENTS = "config_path config_paths config_context config_context_cluster in_cluster_config";

/** Where the kubeconfig is not at hand, as on a machine that only lists the stacks, equal settings are one cluster. */
async function clusterOf(options: Options): Promise<string> {
  const { kubernetesAddress } = await import("../../credentials/kubernetes.ts");
  return kubernetesAddress(options, options.texts("config_paths")).then(hostOf, () =>
    KUBECONFIG_ARGUMENTS.split(" ")
      .flatMap((name) => options.text(name) ?? options.texts(name))
      .join(" "),
  );
}

export const LOCATORS: Readonly<Record<string, Locator>> = {
  local: locator("path workspace_dir", (options, workspace) => ({
    key: localStorage(options).slot(workspace).file ?? "",
    server: "",
  })),
  http: locator("address", (options) => {
    const { href, pathname, search } = new URL(options.required("address", "TF_HTTP_ADDRESS"));
    // A query may tell two states apart, and may as well be a credential.
    return { key: `http:${pathname}${search && `?${sha256(search).slice(0, 8)}`}`, server: hostOf(href) };
  }),
  s3: locator("bucket key workspace_key_prefix endpoint endpoints", (options, workspace) => {
    const prefix = options.isEmpty("workspace_key_prefix") ? "" : `${options.text("workspace_key_prefix") ?? "env:"}/`;
    const folder = workspace === DEFAULT_WORKSPACE ? "" : `${prefix}${workspace}/`;
    const server = hostOf(
      options.nested("endpoints")?.text("s3") ??
        options.text("endpoint", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"),
    );
    return {
      key: `s3://${options.required("bucket")}/${folder}${options.required("key")}`,
      server: server.endsWith(".amazonaws.com") ? "" : server,
    };
  }),
  gcs: locator("bucket prefix", (options, workspace) => ({
    key: `gs://${posix.join(options.required("bucket"), options.text("prefix") ?? "", workspace)}.tfstate`,
    server: "",
  })),
  azurerm: locator("storage_account_name container_name key", (options, workspace) => {
    const names = ["storage_account_name", "container_name", "key"].map((name) => options.required(name));
    return { key: `azurerm:${suffixed(names.join("/"), "env:", workspace)}`, server: "" };
  }),
  kubernetes: locator(`secret_suffix namespace host ${KUBECONFIG_ARGUMENTS}`, async (options, workspace) => {
    const namespace = options.text("namespace", "KUBE_NAMESPACE") ?? "default";
    return {
      key: `kubernetes:${namespace}/tfstate-${workspace}-${options.required("secret_suffix")}`,
      server: await clusterOf(options),
    };
  }),
  consul: locator("path address datacenter", (options, workspace) => ({
    key: `consul:${suffixed(options.required("path"), "-env:", workspace)}`,
    server: [hostOf(options.text("address", "CONSUL_HTTP_ADDR") ?? "localhost:8500"), options.text("datacenter")]
      .filter(Boolean)
      .join("/"),
  })),
  pg: locator("conn_str schema_name table_name", async (options, workspace) => {
    const { connectionConfig } = await import("./pg-connection.ts");
    const { host, port, database, user } = connectionConfig(options.text("conn_str", "PG_CONN_STR") ?? "", options);
    const schema = options.text("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
    const table = options.text("table_name", "PG_TABLE_NAME") ?? "states";
    return {
      key: `pg:${database ?? user}/${schema}.${table}/${workspace}`,
      server: host?.startsWith("/") ? `${host}:${port}` : hostOf(`${host}:${port}`),
    };
  }),
  // These two name the same workspaces, and a `cloud` block's state is usually read as `remote`.
  cloud: locator("hostname organization workspaces", (options, workspace) => {
    const name = options.nested("workspaces")?.text("name") ?? workspace;
    return inOrganization(options, name, "TF_CLOUD_ORGANIZATION", "TF_CLOUD_HOSTNAME");
  }),
  remote: locator("hostname organization workspaces", (options, workspace) => {
    const workspaces = options.nested("workspaces");
    return inOrganization(options, workspaces?.text("name") ?? (workspaces?.text("prefix") ?? "") + workspace);
  }),
};

export function placeId({ key, server }: Place): string {
  return sha256(`${server} ${key}`).slice(0, 32);
}
