// `login` and `logout`, and what a backend asks of the hosts that they are for.
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { canonicalHost } from "../install/cli-config/config.ts";
import { reporting } from "../install/failure.ts";
import { beginInstallation, type Installation } from "../install/installation.ts";
import { saveToken } from "../install/registry/credentials.ts";
import { obtainToken } from "../install/registry/login.ts";
import { USUAL_HOST, type Hosts } from "../state/backends/options.ts";
import type { Run, RunContext } from "./run.ts";

export async function login(run: Run, given = USUAL_HOST): Promise<void> {
  const { hooks, diagnostics } = run;
  await withHost(run, given, async (host, installation) => {
    const token = await obtainToken(host, installation, async (question) => hooks.ask?.(question, true));
    hooks.onNotice?.(
      `Saved the token for ${host} in ${await saveToken(host, token, installation.config, run.context)}.`,
    );
    if ((await (await openHosts(run.context)).token(host)) === token) return;
    const detail = "A TF_TOKEN_ variable or a credentials block comes before it, or TF_CLI_CONFIG_FILE hides its file.";
    diagnostics.warn("The new token will not be used", detail);
  });
}

export async function logout(run: Run, given = USUAL_HOST): Promise<void> {
  await withHost(run, given, async (host, { config }) => {
    const place = await saveToken(host, undefined, config, run.context);
    run.hooks.onNotice?.(
      `There is no token for ${host} in ${place} now. The host accepts it until you revoke it there.`,
    );
    if (await (await openHosts(run.context)).token(host))
      run.diagnostics.warn(
        `There is another token for ${host}`,
        "It is in a TF_TOKEN_ variable or a credentials block.",
      );
  });
}

async function withHost(
  { context, hooks: { onNotice: note = () => {} }, interruption, diagnostics }: Run,
  given: string,
  work: (host: string, installation: Installation) => Promise<void>,
): Promise<void> {
  if (/[/@?#]/.test(given) || !URL.canParse(`https://${given}`))
    return diagnostics.error("Invalid host name", "Give only the name, and a port if it has one: app.terraform.io");
  await interruption.guard(async () => {
    const installation = await beginInstallation(context, { ...SILENT, note }, interruption.stop, diagnostics);
    if (installation)
      await reporting("No token was changed.", undefined, diagnostics, () => work(canonicalHost(given), installation));
  });
}

const SILENT = { note() {}, progress() {}, done() {} };

/** Rejects if the CLI configuration cannot be read. */
export async function openHosts(context: RunContext): Promise<Hosts> {
  const found = new Diagnostics();
  const web = (await beginInstallation(context, SILENT, new AbortController().signal, found))?.web;
  if (!web) throw new Error(found.all.at(-1)?.detail);
  return {
    token: (host) => web.token(canonicalHost(host)),
    service: (host, id) => web.service(canonicalHost(host), id),
  };
}
