import { join } from "node:path";
import { fileDigest } from "../../platform/files/digest.ts";
import { Refusal } from "../failure.ts";
import type { Installation } from "../installation.ts";
import { invalidSource, type RemoteSource } from "../modules/source.ts";
import { unpack } from "../unpack.ts";
import { DIGEST, Repository, TAG } from "./repository.ts";

/** Unpacks the package that an `oci://` source names into `folder`. */
export async function pullModule(
  { url, query }: RemoteSource,
  folder: string,
  scratch: string,
  installation: Installation,
): Promise<void> {
  const address = url.replace(/^\w+:\/\//, "");
  if (/\/.*[:@]/.test(address)) throw invalidSource("Write a tag as ?tag=1.0.0, and a digest as ?digest=sha256:HEX.");
  const repository = new Repository(address, installation);
  const reference = referenceIn(query);
  const manifest = await repository.manifest(reference, "application/vnd.opentofu.modulepkg");
  if (!manifest) throw new Refusal("Module not found", `${address} does not have ${reference}.`);

  const { request, digest } = repository.zipOf(manifest);
  const archive = join(scratch, "archive");
  await installation.web.download(request, archive, address);
  const [algorithm, hex] = digest.split(":");
  if ((await fileDigest(archive, algorithm)) !== hex)
    throw new Refusal("Module checksum mismatch", `The download does not have its manifest's digest ${digest}.`);
  await unpack(archive, "zip", folder, installation.signal);
}

function referenceIn(query: string): string {
  const [[name, value] = ["tag", "latest"], another] = new URLSearchParams(query);
  if (another || (name !== "tag" && name !== "digest"))
    throw invalidSource("An oci:// source takes one argument, which is tag or digest.");
  if ((name === "tag" ? TAG : DIGEST).test(value)) return value;
  throw invalidSource(`"${value}" is not a ${name}.`);
}
