// What the clients of S3, DynamoDB and STS have in common.
import { readFileSync } from "node:fs";
import { Agent as HttpsAgent } from "node:https";
import { STSClient, GetCallerIdentityCommand, type STSClientConfig } from "@aws-sdk/client-sts";
import { agentFor, trustedAuthorities } from "../http/connection.ts";
import { credentialsOf, profileOf } from "./aws-credentials.ts";
import type { Options } from "./options.ts";

type Service = "s3" | "dynamodb" | "sts";

export type ClientConfig = Pick<
  STSClientConfig,
  | "region"
  | "credentials"
  | "requestHandler"
  | "maxAttempts"
  | "retryMode"
  | "useDualstackEndpoint"
  | "useFipsEndpoint"
  | "profile"
> & { readonly endpoint?: string };

const UNSUPPORTED = [
  "ec2_metadata_service_endpoint",
  "ec2_metadata_service_endpoint_mode",
  "http_proxy",
  "https_proxy",
  "no_proxy",
];

/** Gives the configuration of each service's client. They share one set of credentials. */
export async function awsClients(options: Options): Promise<(service: Service) => Promise<ClientConfig>> {
  const refused = UNSUPPORTED.find((name) => options.text(name));
  if (refused) {
    const variable = (refused.startsWith("ec2") ? `aws_${refused}` : refused).toUpperCase();
    throw new Error(`cairn does not support ${refused} here. Set ${variable} in the environment`);
  }
  // The SDK's notice about future Node versions is no concern of a user's.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const region = options.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const sts = await connection(options, "sts", options.text("sts_region") ?? region);
  const { credentials } = new STSClient({ ...sts, credentials: credentialsOf(options, sts) }).config;
  return async (service) => ({
    ...(service === "sts" ? sts : await connection(options, service, region)),
    credentials,
  });
}

async function connection(options: Options, service: Service, region: string): Promise<ClientConfig> {
  const name = service.toUpperCase();
  const given =
    options.nested("endpoints")?.text(service) ??
    options.text(
      service === "s3" ? "endpoint" : `${service}_endpoint`,
      `AWS_ENDPOINT_URL_${name}`,
      `AWS_${name}_ENDPOINT`,
      "AWS_ENDPOINT_URL",
    );
  const endpoint = given && (given.includes("://") ? given : `https://${given}`);
  if (endpoint && !URL.canParse(endpoint)) throw new Error(`The endpoint for ${service} is not a URL`);

  const bundle = options.text("custom_ca_bundle", "AWS_CA_BUNDLE");
  const tls = {
    ca: bundle ? readFileSync(bundle) : trustedAuthorities(options.environment),
    rejectUnauthorized: !options.flag("insecure"),
  };
  const proxied = await agentFor(new URL(endpoint ?? `https://${service}.${region}.amazonaws.com`), { tls });
  const agents = { httpAgent: proxied, httpsAgent: proxied ?? new HttpsAgent({ ...tls, keepAlive: true }) };
  return {
    region,
    endpoint,
    profile: profileOf(options).profile,
    maxAttempts: 1 + (options.count("max_retries") ?? 5),
    retryMode: options.text("retry_mode"),
    useDualstackEndpoint: options.flag("use_dualstack_endpoint") || undefined,
    useFipsEndpoint: options.flag("use_fips_endpoint") || undefined,
    requestHandler: { ...agents, connectionTimeout: 10_000, socketTimeout: 120_000 },
  };
}

/** Holds `allowed_account_ids` and `forbidden_account_ids`, which keep a run out of the wrong account. */
export async function checkAccount(options: Options, sts: ClientConfig): Promise<void> {
  const [allowed, forbidden] = [options.texts("allowed_account_ids"), options.texts("forbidden_account_ids")];
  if (allowed.length + forbidden.length === 0) return;
  const { Account: account = "" } = await new STSClient(sts).send(new GetCallerIdentityCommand());
  if (forbidden.includes(account)) throw new Error(`The AWS account ${account} is in forbidden_account_ids`);
  if (allowed.length > 0 && !allowed.includes(account))
    throw new Error(`The AWS account ${account} is not in allowed_account_ids`);
}

/** The SDK names an error after the service's code for it. */
export function isNamed(error: unknown, ...names: readonly string[]): boolean {
  return error instanceof Error && names.includes(error.name);
}
