// Which of Azure's clouds is meant, and the addresses of its services.
import { parseJson } from "../values/encodings/json-text.ts";
import { textAt, TokenClient, type Arguments } from "./sources.ts";

export interface AzureCloud {
  /** Where Entra ID hands out tokens. */
  readonly login: string;
  readonly resourceManager: string;
  /** What a token for the resource manager is asked for. */
  readonly audience: string;
  /** What follows `ACCOUNT.blob.` */
  readonly storageSuffix: string;
}

const PUBLIC: AzureCloud = {
  login: "https://login.microsoftonline.com",
  resourceManager: "https://management.azure.com",
  audience: "https://management.core.windows.net/",
  storageSuffix: "core.windows.net",
};

const US_GOVERNMENT: AzureCloud = {
  login: "https://login.microsoftonline.us",
  resourceManager: "https://management.usgovcloudapi.net",
  audience: "https://management.core.usgovcloudapi.net/",
  storageSuffix: "core.usgovcloudapi.net",
};

const CHINA: AzureCloud = {
  login: "https://login.chinacloudapi.cn",
  resourceManager: "https://management.chinacloudapi.cn",
  audience: "https://management.core.chinacloudapi.cn/",
  storageSuffix: "core.chinacloudapi.cn",
};

const CLOUDS = new Map([
  ...["public", "global", "canary"].map((name) => [name, PUBLIC] as const),
  ...["usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"].map((name) => [name, US_GOVERNMENT] as const),
  ["china", CHINA],
]);

export async function azureCloud(args: Arguments): Promise<AzureCloud> {
  const host = args.text("metadata_host", "ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST");
  const name = args.text("environment", "ARM_ENVIRONMENT");
  if (host) return describedBy(host, name, args);
  const cloud = CLOUDS.get(name?.toLowerCase() ?? "public");
  if (!cloud) throw new Error(`environment is "${name}", and must be public, usgovernment or china`);
  return cloud;
}

async function describedBy(host: string, name: string | undefined, args: Arguments): Promise<AzureCloud> {
  const url = `https://${host}/metadata/endpoints?api-version=2022-09-01`;
  if (host.includes("/") || !URL.canParse(url)) throw new Error("metadata_host must be a host, without https://");
  const text = await new TokenClient(args).text(url);
  const clouds = /^\s*[[{]/.test(text) ? [parseJson(text)].flat() : [];
  const cloud = clouds.length === 1 ? clouds[0] : clouds.find((each) => textAt(each, "name") === name);
  const field = (...path: (string | number)[]): string => {
    const value = textAt(cloud, ...path);
    if (!value) throw new Error(`The cloud that metadata_host describes has no ${path.join(".")}`);
    return value;
  };
  return {
    login: field("authentication", "loginEndpoint").replace(/\/$/, ""),
    resourceManager: (textAt(cloud, "resourceManager") ?? `https://${host}`).replace(/\/$/, ""),
    audience: field("authentication", "audiences", 0),
    storageSuffix: field("suffixes", "storage"),
  };
}
