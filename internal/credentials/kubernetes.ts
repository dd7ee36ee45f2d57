// Which cluster is meant, and who calls it: from a kubeconfig or the pod's service account, and then from the arguments.
import { delimiter, resolve } from "node:path";
import type { RunEnvironment } from "../platform/environment.ts";
import { basicAuthorization, type Headers, type Policy } from "../platform/http/request.ts";
import { readKubeconfig, type Section } from "./kubeconfig.ts";
import { fileText, jsonIn, programOutput, textAt, type Arguments, type Expiring } from "./sources.ts";

/** A program that prints credentials. */
export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  /** What it is told of the cluster, if it asks. */
  readonly cluster?: object;
}

export interface Login {
  readonly headers: Headers;
  readonly tls: Policy["tls"];
}

export interface Cluster {
  /** Without a slash at its end. */
  readonly server: string;
  /** The run's, with the cluster's own proxy. */
  readonly run: RunEnvironment;
  readonly signIn: () => Promise<Expiring<Login>>;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
/** A cluster replaces a token's file well before the token expires. */
const TOKEN_FILE_LIFE = 120_000;
const NO_SECTION: Section = { fields: {}, folder: "/" };
const UNSUPPORTED_OF_USER = ["auth-provider", "as-groups", "as-user-extra"];

export async function kubernetesCluster(
  args: Arguments,
  configPaths: readonly string[],
  givenPlugin: ExecPlugin | undefined,
): Promise<Cluster> {
  const { cluster, user = NO_SECTION } = await sectionsOf(args, configPaths);
  const pem = ({ fields, folder }: Section, name: string): string | undefined => {
    const [data, path] = [textAt(fields, `${name}-data`), textAt(fields, name)];
    return data ? Buffer.from(data, "base64").toString() : path && fileText(resolve(folder, path), name, args);
  };
  const address = args.text("host", "KUBE_HOST") ?? textAt(cluster.fields, "server") ?? "";
  const server = address.replace(/^(?!https?:\/\/)/, "https://").replace(/\/+$/, "");
  if (!URL.canParse(server)) throw new Error("The cluster's address is not a URL. Set host");
  const unsupported = UNSUPPORTED_OF_USER.find((name) => user.fields[name]);
  if (unsupported) throw new Error(`cairn does not support ${unsupported}, which the kubeconfig's user has`);

  const insecure = args.flag("insecure", "KUBE_INSECURE") || cluster.fields["insecure-skip-tls-verify"] === true;
  const tls = {
    ca: args.text("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA") ?? pem(cluster, "certificate-authority"),
    cert: args.text("client_certificate", "KUBE_CLIENT_CERT_DATA") ?? pem(user, "client-certificate"),
    key: args.text("client_key", "KUBE_CLIENT_KEY_DATA") ?? pem(user, "client-key"),
    servername: textAt(cluster.fields, "tls-server-name"),
    rejectUnauthorized: !insecure,
  };
  if (!tls.cert !== !tls.key) throw new Error("client_certificate and client_key go together");
  const about = {
    server,
    "tls-server-name": tls.servername,
    "insecure-skip-tls-verify": insecure,
    "certificate-authority-data": tls.ca && Buffer.from(tls.ca).toString("base64"),
    config: extensionOf(cluster, "client.authentication.k8s.io/exec"),
  };
  const plugin = givenPlugin ?? pluginOf(user, about);

  const setting = (name: string, variable: string): string | undefined =>
    args.text(name, variable) ?? textAt(user.fields, name);
  const [username, password = ""] = [setting("username", "KUBE_USER"), setting("password", "KUBE_PASSWORD")];
  const tokenFile = args.text("token", "KUBE_TOKEN") ? undefined : textAt(user.fields, "tokenFile");
  const [as, uid] = [textAt(user.fields, "as"), textAt(user.fields, "as-uid")];
  const login = (token?: string, certificate?: Policy["tls"]): Login => ({
    tls: { ...tls, ...certificate },
    headers: {
      ...(token ? { authorization: `Bearer ${token.trim()}` } : username && basicAuthorization(username, password)),
      ...(as && { "impersonate-user": as }),
      ...(uid && { "impersonate-uid": uid }),
    },
  });
  const signIn = async (): Promise<Expiring<Login>> => {
    if (tokenFile) {
      const token = fileText(resolve(user.folder, tokenFile), "tokenFile", args);
      return { value: login(token), expires: Date.now() + TOKEN_FILE_LIFE };
    }
    const token = setting("token", "KUBE_TOKEN");
    if (token || username || tls.cert || !plugin) return { value: login(token), expires: Infinity };
    const status = await runPlugin(plugin, args);
    const [cert, key] = [textAt(status, "clientCertificateData"), textAt(status, "clientKeyData")];
    const expires = Date.parse(textAt(status, "expirationTimestamp") ?? "");
    return { value: login(textAt(status, "token"), { cert, key }), expires };
  };
  return {
    server,
    run: withProxy(args, args.text("proxy_url", "KUBE_PROXY_URL") ?? textAt(cluster.fields, "proxy-url")),
    signIn,
  };
}

/** It reads the kubeconfig, and no credential. */
export async function kubernetesAddress(args: Arguments, configPaths: readonly string[]): Promise<string> {
  return args.text("host", "KUBE_HOST") ?? textAt((await sectionsOf(args, configPaths)).cluster.fields, "server") ?? "";
}

/** `~/.kube/config` counts only where it is named: the cluster that someone last worked on must not get the state. */
async function sectionsOf(
  args: Arguments,
  configPaths: readonly string[],
): Promise<{ cluster: Section; user?: Section }> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, KUBE_CONFIG_PATHS = "" } = args.environment;
  const one = args.text("config_path", "KUBE_CONFIG_PATH");
  const paths = one ? [one] : configPaths.length > 0 ? configPaths : KUBE_CONFIG_PATHS.split(delimiter).filter(Boolean);
  const inCluster = args.flag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG");
  if (!inCluster && paths.length > 0) return readKubeconfig(paths, args);
  if (!inCluster && args.text("host", "KUBE_HOST")) return { cluster: NO_SECTION };
  if (!host || !port) {
    throw new Error(
      inCluster
        ? "in_cluster_config is set, but this is no pod: KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not"
        : "No cluster is named. Set config_path, config_paths, in_cluster_config or host",
    );
  }
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    cluster: { fields: { server, "certificate-authority": "ca.crt" }, folder: SERVICE_ACCOUNT },
    user: { fields: { tokenFile: "token" }, folder: SERVICE_ACCOUNT },
  };
}

function extensionOf({ fields }: Section, name: string): unknown {
  const entry = [fields.extensions].flat().find((each) => textAt(each, "name") === name);
  return (entry as Section["fields"] | undefined)?.extension;
}

function pluginOf({ fields, folder }: Section, cluster: object): ExecPlugin | undefined {
  const exec = fields.exec as Section["fields"] | null | undefined;
  if (!exec) return undefined;
  if (exec.interactiveMode === "Always")
    throw new Error("cairn does not support interactiveMode: Always in a kubeconfig");
  const command = textAt(exec, "command") ?? "";
  const variables = [exec.env ?? []].flat().map((each) => [textAt(each, "name") ?? "", textAt(each, "value") ?? ""]);
  return {
    apiVersion: textAt(exec, "apiVersion") ?? "",
    command: command.includes("/") ? resolve(folder, command) : command,
    args: [exec.args ?? []].flat().map(String),
    env: Object.fromEntries(variables) as ExecPlugin["env"],
    cluster: exec.provideClusterInfo === true ? cluster : undefined,
  };
}

async function runPlugin(
  { apiVersion, command, args, env, cluster }: ExecPlugin,
  run: RunEnvironment,
): Promise<unknown> {
  const KUBERNETES_EXEC_INFO = JSON.stringify({
    apiVersion,
    kind: "ExecCredential",
    spec: { interactive: false, cluster },
  });
  const environment = { ...run.environment, ...env, KUBERNETES_EXEC_INFO };
  const answer = jsonIn(await programOutput([command, ...args], { directory: run.directory, environment }));
  const isComplete = textAt(answer, "status", "token") ?? textAt(answer, "status", "clientKeyData");
  if (answer?.apiVersion !== apiVersion || !isComplete)
    throw new Error(`${command} printed no ExecCredential of ${apiVersion}`);
  return answer.status;
}

function withProxy({ directory, environment }: RunEnvironment, proxy: string | undefined): RunEnvironment {
  if (!proxy) return { directory, environment };
  if (!/^https?:\/\//.test(proxy)) throw new Error("cairn supports only an http or https proxy-url");
  const others = Object.entries(environment).filter(([name]) => !/^(?:https?|all|no)_proxy$/i.test(name));
  return { directory, environment: { ...Object.fromEntries(others), https_proxy: proxy, http_proxy: proxy } };
}
