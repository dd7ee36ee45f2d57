// The encryption of one run. It is settled once, so that each key is derived once, and costs nothing where there is none.
import { configurationFiles } from "../../config/load.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { loadFolder, skipModule, type Folder } from "../load.ts";
import type { Encryption, Run } from "../run.ts";
import type { Ask } from "../variables.ts";

const MAY_BE_THE_BLOCK = /\bencryption\s*(["{]|\/\*)/;

/**
 * Nothing after an error. A caller that has loaded the folder gives it. Only with `ask` is a missing variable asked
 * for: a question would end up in what `state pull` or `output` prints.
 */
export async function encryptionOf(run: Run, loaded?: Folder, ask?: Ask): Promise<Encryption | undefined> {
  const { encryption } = run.context;
  return (encryption.settled ??= await settle(run, loaded, ask));
}

async function settle(run: Run, loaded: Folder | undefined, ask: Ask | undefined): Promise<Encryption | undefined> {
  const { codec } = run.state;
  if (codec) return { state: codec, plan: codec };
  const inEnvironment = Boolean(run.context.environment.TF_ENCRYPTION?.trim());
  // A saved plan or a state file can be used in a folder whose configuration does not load.
  if (!loaded && !inEnvironment && !mayHaveBlock(run)) return {};
  const folder = loaded ?? (await loadFolder(run, skipModule));
  if (!folder) return undefined;
  const inputs = loaded ? undefined : folder.inputs;
  if (!folder.config.module.encryption && !inEnvironment) return { inputs };
  const encryption = await (await import("./settings.ts")).evaluateEncryption(run, folder, ask);
  return encryption && { ...encryption, inputs };
}

function mayHaveBlock({ files }: Run): boolean {
  const unheard = new Diagnostics();
  const { primary, overrides } = configurationFiles(files.list(".", unheard) ?? []);
  return [...primary, ...overrides].some((name) => MAY_BE_THE_BLOCK.test(files.read(name, unheard)?.text ?? ""));
}
