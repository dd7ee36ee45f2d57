// Gets a module's package from wherever its source says.
import { cpSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { DEFAULT_REGISTRY } from "../../addresses/provider.ts";
import { inFull } from "../../config/version-constraint.ts";
import type { ArchiveFormat } from "../../platform/files/archive.ts";
import { fileDigest } from "../../platform/files/digest.ts";
import { publicUrl } from "../../platform/http/request.ts";
import { listField, textField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import { namesIn } from "../files.ts";
import type { Installation } from "../installation.ts";
import { pullModule } from "../oci/module.ts";
import { invalidAnswer, resolveUrl, type Page, type Web } from "../registry/web.ts";
import { unpack } from "../unpack.ts";
import { describeVersions, matchingVersions } from "../versions.ts";
import { copyObject, copyObjects, refusingFailures } from "./bucket.ts";
import { cloneRepository } from "./git.ts";
import { invalidSource, joinInside, parseModuleSource, type RegistrySource, type RemoteSource } from "./source.ts";

const MOST_FORWARDS = 10;

const ARCHIVE_NAME = /\.(zip|tar|tgz|tbz2|txz|tzst|tar\.(?:gz|bz2|xz|zst))$/;
const FORMATS = new Map<string, ArchiveFormat>([
  ["zip", "zip"],
  ["tar", "tar"],
  ["tar.gz", "tar.gz"],
  ["tgz", "tar.gz"],
]);

/** By the length of their hex digests. */
const ALGORITHMS: Readonly<Record<number, string>> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };

export interface Package {
  readonly folder: string;
  /** Where the module is in it, beyond what the source itself says: a server may have sent us further in. */
  readonly subdirectory: string;
}

export async function fetchPackage(start: RemoteSource, scratch: string, installation: Installation): Promise<Package> {
  const folder = join(scratch, "package");
  let source = { ...start, subdirectory: "" };
  for (let forwards = 0; forwards <= MOST_FORWARDS; forwards++) {
    const next = await fetchOrForward(source, folder, scratch, installation);
    if (!next) return { folder, subdirectory: source.subdirectory };
    source = { ...next, subdirectory: joinInside(next.subdirectory, source.subdirectory) };
  }
  throw new Refusal("Download failed", `Its address forwards to another more than ${MOST_FORWARDS} times.`);
}

async function fetchOrForward(
  source: RemoteSource,
  folder: string,
  scratch: string,
  installation: Installation,
): Promise<RemoteSource | void> {
  const method = source.method || source.url.slice(0, source.url.indexOf(":"));
  if (method === "git") return cloneRepository(source, folder, scratch, installation);
  if (method === "oci") return pullModule(source, folder, scratch, installation);
  if (!["http", "https", "file", "s3", "gcs"].includes(method)) {
    throw new Refusal(
      "Unsupported module source",
      `cairn does not support ${method} sources. Use a registry, git, HTTP, S3 or GCS.`,
    );
  }
  const parameters = new URLSearchParams(source.query);
  // The rest of the query stays as it is written, since it may be signed.
  const url = resolveUrl(source.url);
  url.search = source.query
    .split("&")
    .filter((part) => !/^(?:archive|checksum)=/.test(part))
    .join("&");
  const format = formatOf(parameters.get("archive") ?? ARCHIVE_NAME.exec(url.pathname)?.[1]);
  const { web, signal } = installation;
  const unpackChecked = async (archive: string, known: ArchiveFormat): Promise<void> => {
    await expectChecksum(archive, parameters.get("checksum"));
    await unpack(archive, known, folder, signal);
  };
  if (method === "s3" || method === "gcs") {
    if (url.protocol === "s3:" || url.protocol === "gcs:")
      throw invalidSource(`Write ${method}:: and then the object's https:// address.`);
    return refusingFailures(publicUrl(url), signal, async () => {
      const open = method === "s3" ? (await import("./s3.ts")).s3Bucket : (await import("./gcs.ts")).gcsBucket;
      const bucket = await open(url, installation);
      if (!format) return copyObjects(bucket, folder, signal);
      await copyObject(bucket, scratch, "archive", signal);
      await unpackChecked(join(scratch, "archive"), format);
    });
  }
  const local = url.protocol === "file:" ? localPath(url) : undefined;
  if (!format && local) return copyFolder(local, folder);
  if (!format) {
    url.searchParams.set("terraform-get", "1");
    return forwardedBy(await web.read(url));
  }
  const archive = local ?? join(scratch, "archive");
  if (!local) await web.download(url, archive, url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  await unpackChecked(archive, format);
}

function formatOf(name: string | undefined): ArchiveFormat | undefined {
  if (name === undefined || name === "false") return undefined;
  const format = FORMATS.get(name);
  if (format) return format;
  throw new Refusal("Unsupported archive format", `cairn unpacks zip, tar and tar.gz files, and not ${name}.`);
}

function localPath(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw invalidSource("A file URL has three slashes and then an absolute path, as in file:///modules/vpc.");
  }
}

export function copyFolder(from: string, to: string): void {
  if (!statSync(from).isDirectory()) throw invalidSource(`${from} is neither a folder nor an archive.`);
  if (to.startsWith(join(from, "/")))
    throw invalidSource(`${from} holds the working folder. Name it by a relative path.`);
  cpSync(join(from, "/."), to, { recursive: true, verbatimSymlinks: true });
}

/** A step of `*` stands for the only folder there, as in the archive of a repository. */
export function findInside(folder: string, subdirectory: string): string {
  const isFolder = (path: string): boolean =>
    statSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
  let found = "";
  for (const step of subdirectory.split("/")) {
    const names = step === "*" ? namesIn(join(folder, found)) : [step];
    const [only, another] = names.map((name) => posix.join(found, name)).filter(isFolder);
    if (only === undefined || another !== undefined) {
      throw new Refusal("Module subdirectory not found", `Its package has no single folder "${subdirectory}".`);
    }
    found = only;
  }
  return found;
}

async function expectChecksum(archive: string, checksum: string | null): Promise<void> {
  if (checksum === null) return;
  const [, named, digest = ""] = /^(?:(md5|sha1|sha256|sha512):)?([\da-f]+)$/.exec(checksum.toLowerCase()) ?? [];
  const algorithm = named ?? ALGORITHMS[digest.length];
  if (!algorithm) throw invalidSource("Write a checksum as sha256:HEX. cairn also takes md5, sha1 and sha512.");
  const found = await fileDigest(archive, algorithm);
  if (found !== digest)
    throw new Refusal("Module checksum mismatch", `The archive has the ${algorithm} checksum ${found}.`);
}

function forwardedBy(page: Page): RemoteSource {
  const tag = page.bytes
    .toString()
    .match(/<meta\s[^<>]{1,4096}>/gi)
    ?.find((meta) => /name=["']terraform-get["']/i.test(meta));
  const inPage = /content=["']([^"']+)/i.exec(tag ?? "")?.[1]?.replaceAll("&amp;", "&");
  return sourceNamedBy(page, inPage);
}

/** The source that an answer points to, in its X-Terraform-Get header or else in `inBody`. */
function sourceNamedBy(page: Page, inBody: string | undefined): RemoteSource {
  const location = String(page.headers["x-terraform-get"] ?? inBody ?? "");
  if (location === "") throw invalidAnswer(page, "is no archive, and does not say where the module is");
  const source = parseModuleSource(/^\.{0,2}\//.test(location) ? resolveUrl(location, page.url).href : location);
  if (source.kind === "registry") throw invalidAnswer(page, "points to a registry, where a package is needed");
  return source;
}

export interface Release {
  readonly version: string;
  readonly location: RemoteSource;
}

/** Asks a module registry for the newest version that the constraint allows, and where its package is. */
export async function findRelease(source: RegistrySource, constraint: string | undefined, web: Web): Promise<Release> {
  const { host = DEFAULT_REGISTRY, name } = source;
  const base = new URL(`./${name}/`, await web.service(host, "modules.v1"));
  const listing = await web.ask(new URL("versions", base), host);
  if (!listing) throw new Refusal("Module not found", `${host} has no module ${name}.`);
  const [module] = listField(listing.json(), "modules");
  if (module === undefined) throw invalidAnswer(listing, "is not a list of versions");

  const versions = listField(module, "versions").flatMap((entry) => inFull(textField(entry, "version") ?? "") ?? []);
  const [version] = matchingVersions(versions, constraint === undefined ? [] : [constraint]);
  if (version === undefined) {
    const wanted = constraint === undefined ? "is a full release" : `matches "${constraint}"`;
    throw new Refusal("No matching module version", `No version of ${name} ${wanted}. ${describeVersions(versions)}`);
  }
  const page = await web.ask(new URL(`./${version}/download`, base), host);
  if (!page)
    throw new Refusal("Module not found", `${host} lists version ${version} of ${name}, but has no package for it.`);
  return { version, location: sourceNamedBy(page, textField(page.json(), "location")) };
}
