// Workload identity federation: the proof that Google exchanges for a token. Its library reads one from a file or a URL.
// For a program's and for AWS's, it would use the process's environment.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { AwsSecurityCredentialsSupplier, SubjectTokenSupplier } from "google-auth-library";
import { split } from "shlex";
import type { RunEnvironment } from "../platform/environment.ts";
import { isJsonObject, type JsonObject } from "../values/encodings/json-text.ts";
import { fileText, jsonIn, programOutput, textAt, TokenClient } from "./sources.ts";

/** An `external_account` file, made fit for the library. */
export function withSubjectSource(file: JsonObject, run: RunEnvironment): object {
  const { credential_source: source, ...rest } = file;
  if (!isJsonObject(source)) throw new Error("The Google credentials have no credential_source");
  if (source.certificate) throw new Error("cairn does not support Google credentials whose source is a certificate");
  if (source.executable) return { ...rest, subject_token_supplier: ofProgram(file, run) };
  if (source.environment_id) return { ...rest, aws_security_credentials_supplier: ofAws(source, run) };
  const path = textAt(source, "file");
  return path ? { ...rest, credential_source: { ...source, file: resolve(run.directory, path) } } : file;
}

function ofProgram(file: JsonObject, run: RunEnvironment): SubjectTokenSupplier {
  if (run.environment.GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES !== "1") {
    throw new Error(
      "The Google credentials run a program. To allow it, set GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1",
    );
  }
  const setting = (name: string): string | undefined => textAt(file, "credential_source", "executable", name);
  const [program = "", ...args] = split(setting("command") ?? "");
  const saved = setting("output_file");
  const environment = {
    ...run.environment,
    GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE: textAt(file, "audience"),
    GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE: textAt(file, "subject_token_type"),
    GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE: "0",
    GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE: saved,
    GOOGLE_EXTERNAL_ACCOUNT_IMPERSONATED_EMAIL: /([^/]+):generateAccessToken$/.exec(
      textAt(file, "service_account_impersonation_url") ?? "",
    )?.[1],
  };
  const tokenIn = (answer: JsonObject | undefined): string | undefined =>
    answer?.success !== true || Number(answer.expiration_time) * 1000 < Date.now()
      ? undefined
      : (textAt(answer, "id_token") ?? textAt(answer, "saml_response"));
  return {
    async getSubjectToken() {
      const isSaved = saved && existsSync(resolve(run.directory, saved));
      const earlier = isSaved && tokenIn(jsonIn(fileText(saved, "output_file", run)));
      if (earlier) return earlier;
      const timeout = Number(setting("timeout_millis") ?? 30_000);
      const answer = jsonIn(
        await programOutput([program, ...args], { directory: run.directory, environment }, timeout),
      );
      const token = tokenIn(answer);
      if (!token) throw new Error(`${program} gave no valid token: ${textAt(answer, "message") ?? "it says no more"}`);
      return token;
    },
  };
}

function ofAws(source: JsonObject, run: RunEnvironment): AwsSecurityCredentialsSupplier {
  const { environment } = run;
  const http = TokenClient.direct(run, { timeout: 3000 });
  const metadata = async (name: string, path = ""): Promise<string> => {
    const [url, sessionUrl] = [textAt(source, name), textAt(source, "imdsv2_session_token_url")];
    if (!url) throw new Error(`The Google credentials have no ${name} in their credential_source`);
    const lifetime = { "x-aws-ec2-metadata-token-ttl-seconds": "300" };
    const session = sessionUrl && (await http.text(sessionUrl, { method: "PUT", headers: lifetime }));
    return http.text(url + path, { headers: session ? { "x-aws-ec2-metadata-token": session } : {} });
  };
  return {
    // The service names a zone, which is the region and one letter.
    getAwsRegion: async () =>
      environment.AWS_REGION || environment.AWS_DEFAULT_REGION || (await metadata("region_url")).slice(0, -1),
    async getAwsSecurityCredentials() {
      const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = environment;
      if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, token: environment.AWS_SESSION_TOKEN };
      const keys = jsonIn(await metadata("url", `/${await metadata("url")}`));
      return {
        accessKeyId: textAt(keys, "AccessKeyId") ?? "",
        secretAccessKey: textAt(keys, "SecretAccessKey") ?? "",
        token: textAt(keys, "Token"),
      };
    },
  };
}
