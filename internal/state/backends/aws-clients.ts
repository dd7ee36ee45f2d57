// What the clients of S3, DynamoDB, STS and KMS have in common.
import { readFileSync } from "node:fs";
import { Agent as HttpsAgent } from "node:https";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { GetCallerIdentityCommand, STSClient, type STSClientConfig } from "@aws-sdk/client-sts";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { proxyAgentFor, trustedAuthorities } from "../../platform/http/connection.ts";
import { Unreachable } from "../storage.ts";
import { credentialsOf, type Sources } from "./aws-credentials.ts";
import { expandPath, Profiles } from "./aws-profiles.ts";
import type { Options } from "./options.ts";

type Service = "s3" | "dynamodb" | "sts" | "kms";

export type ClientConfig = Pick<
  STSClientConfig,
  | "region"
  | "credentials"
  | "requestHandler"
  | "maxAttempts"
  | "retryMode"
  | "useDualstackEndpoint"
  | "useFipsEndpoint"
  | "ignoreConfiguredEndpointUrls"
  | "profile"
> &
  Pick<S3ClientConfig, "requestChecksumCalculation" | "responseChecksumValidation"> & { readonly endpoint?: string };

/** Each attempt at a silent endpoint ends by these, so a request fails within a few minutes. */
const TIMEOUTS = { connectionTimeout: 10_000, socketTimeout: 20_000 };
const ATTEMPTS = 5;

const UNSUPPORTED = ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"];

/** Gives the configuration of each service's client. They share one set of credentials. */
export async function awsClients(options: Options): Promise<(service: Service) => Promise<ClientConfig>> {
  const refused = UNSUPPORTED.find((name) => options.text(name));
  if (refused)
    throw new Error(`cairn does not support ${refused} here. Set AWS_${refused.toUpperCase()} in the environment`);
  const region = options.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const profiles = await Profiles.read(options);
  const settings = new ClientSettings(options, profiles);
  const sts = await settings.of("sts", options.text("sts_region") ?? region);
  const provider = credentialsOf({ options, profiles, sts, sso: await settings.ofSso(region) });
  const { credentials } = new STSClient({ ...sts, credentials: provider }).config;
  return async (service) => ({ ...(service === "sts" ? sts : await settings.of(service, region)), credentials });
}

/** Each setting comes from the backend's argument, else from the environment, else from the profile. */
class ClientSettings {
  constructor(
    private readonly options: Options,
    private readonly profiles: Profiles,
  ) {}

  async of(service: Service, region: string): Promise<ClientConfig> {
    const endpoint = this.#endpoint(service);
    return {
      ...(await this.#common(endpoint ?? `https://${service}.${region}.amazonaws.com`)),
      region,
      endpoint,
      // Left to itself, the SDK would take an endpoint from the default profile even where another is chosen.
      ignoreConfiguredEndpointUrls: true,
      requestChecksumCalculation: this.#checksums("request_checksum_calculation"),
      responseChecksumValidation: this.#checksums("response_checksum_validation"),
    };
  }

  /** As in OpenTofu, a token for IAM Identity Center does not go to an endpoint that is set for all services. */
  async ofSso(region: string): Promise<Sources["sso"]> {
    const { AWS_ENDPOINT_URL_SSO: portal, AWS_ENDPOINT_URL_SSO_OIDC: oidc } = this.options.environment;
    const endpoint = asUrl(this.options.nested("endpoints")?.text("sso"), "sso");
    return {
      ...(await this.#common(endpoint ?? asUrl(portal, "sso") ?? `https://portal.sso.${region}.amazonaws.com`)),
      endpoint,
      ignoreConfiguredEndpointUrls: !portal && !oidc,
    };
  }

  /** `url` chooses the proxy. */
  async #common(url: string): Promise<ClientConfig> {
    const { options } = this;
    const bundle = options.text("custom_ca_bundle") ?? this.#setting("ca_bundle");
    const tls = {
      ca: bundle ? readFileSync(expandPath(bundle, options)) : trustedAuthorities(options),
      rejectUnauthorized: !options.flag("insecure"),
    };
    const proxied = await proxyAgentFor(new URL(url), proxyVariables(options), {
      tls,
      timeout: TIMEOUTS.socketTimeout,
    });
    const agents = { httpAgent: proxied, httpsAgent: proxied ?? new HttpsAgent({ ...tls, keepAlive: true }) };
    return {
      profile: this.profiles.chosenName,
      maxAttempts: this.#attempts(),
      retryMode: this.#choice("retry_mode", ["standard", "adaptive"]),
      useDualstackEndpoint: this.#flag("use_dualstack_endpoint"),
      useFipsEndpoint: this.#flag("use_fips_endpoint"),
      requestHandler: { ...agents, ...TIMEOUTS },
    };
  }

  #endpoint(service: Service): string | undefined {
    const { options, profiles } = this;
    const name = service.toUpperCase();
    const older = service === "s3" ? "endpoint" : `${service}_endpoint`;
    const argument = options.nested("endpoints")?.text(service);
    if (argument && options.text(older)) throw new Error(`Set either endpoints.${service} or ${older}, and not both`);
    const own = argument ?? options.text(older, `AWS_ENDPOINT_URL_${name}`, `AWS_${name}_ENDPOINT`);
    if (own || this.#flag("ignore_configured_endpoint_urls")) return asUrl(own, service);
    return asUrl(options.environment.AWS_ENDPOINT_URL || profiles.endpoint(service), service);
  }

  #attempts(): number {
    const retries = this.options.count("max_retries");
    if (retries !== undefined) return 1 + retries;
    const attempts = Number(this.#setting("max_attempts") ?? ATTEMPTS);
    if (Number.isInteger(attempts) && attempts > 0) return attempts;
    throw new Error("AWS_MAX_ATTEMPTS, or a profile's max_attempts, must be a whole number from 1 up");
  }

  #checksums(name: string): "WHEN_REQUIRED" | "WHEN_SUPPORTED" {
    if (this.options.flag("skip_s3_checksum")) return "WHEN_REQUIRED";
    return this.#choice(name, ["when_supported", "when_required"]) === "when_required"
      ? "WHEN_REQUIRED"
      : "WHEN_SUPPORTED";
  }

  #flag(name: string): boolean {
    return this.#choice(name, ["false", "true"]) === "true";
  }

  /** The first choice is the default. */
  #choice(name: string, choices: readonly [string, ...string[]]): string {
    const value = (this.options.text(name) ?? this.#setting(name) ?? choices[0]).toLowerCase();
    if (choices.includes(value)) return value;
    throw new Error(`${name}, or AWS_${name.toUpperCase()}, must be ${choices.join(" or ")}, and is "${value}"`);
  }

  #setting(name: string): string | undefined {
    return this.profiles.setting(name, this.options.environment);
  }
}

/** An argument comes before its variable, and an empty one turns that off. `http_proxy` alone serves for HTTPS too. */
function proxyVariables(options: Options): NodeJS.ProcessEnv {
  const setting = (name: string): string | undefined =>
    options.isEmpty(name) ? "" : options.text(name, name.toUpperCase(), name);
  return {
    HTTP_PROXY: setting("http_proxy"),
    HTTPS_PROXY: setting("https_proxy") ?? options.text("http_proxy"),
    NO_PROXY: options.text("no_proxy", "NO_PROXY", "no_proxy"),
  };
}

function asUrl(given: string | undefined, service: string): string | undefined {
  if (!given) return undefined;
  const url = given.includes("://") ? given : `https://${given}`;
  if (!URL.canParse(url)) throw new Error(`The endpoint for ${service} is not a URL`);
  return url;
}

/** Holds `allowed_account_ids` and `forbidden_account_ids`, which keep a run out of the wrong account. */
export async function checkAccount(options: Options, sts: ClientConfig): Promise<void> {
  options.exclusive("allowed_account_ids", "forbidden_account_ids");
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

const TOO_MANY_REQUESTS = 429;

/** The status of the service's answer, if there was one. */
export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

/** A call that the SDK gave up on without a refusal from the service may work later. */
export async function answered<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const status = statusOf(error);
    if (status !== undefined && status < 500 && status !== TOO_MANY_REQUESTS) throw error;
    throw new Unreachable(causeOf(error));
  }
}
