// The provider registry protocol: each provider comes from the host that its source names.
import { DEFAULT_REGISTRY, type ProviderSource } from "../../addresses/provider.ts";
import { field, listField, textField, textsField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import type { Installation } from "../installation.ts";
import { invalidAnswer, resolveUrl, type Page } from "../registry/web.ts";
import type { Build, Offer, Origin } from "./builds.ts";

const hostOf = (source: ProviderSource): string => source.slice(0, source.indexOf("/"));

export function originRegistry(installation: Installation): Origin {
  const { web } = installation;
  const ask = async (source: ProviderSource, path: string): Promise<Page | undefined> => {
    const host = hostOf(source);
    return web.ask(new URL(`.${source.slice(host.length)}/${path}`, await web.service(host, "providers.v1")), host);
  };
  return {
    name: hostOf,
    async list(source) {
      const page = await ask(source, "versions");
      if (!page) return undefined;
      const json = page.json();
      if (field(json, "versions") === undefined) throw invalidAnswer(page, "is not a list of versions");
      const versions = listField(json, "versions").flatMap((entry) => textField(entry, "version") ?? []);
      return { versions, warnings: textsField(json, "warnings") };
    },
    async offer(build) {
      const page = await ask(build.source, `${build.version}/download/${build.platform.replace("_", "/")}`);
      return page && authenticate(page, build, installation);
    },
  };
}

/** The signature vouches for a list of checksums, and that list for the package. */
async function authenticate(page: Page, build: Build, installation: Installation): Promise<Offer> {
  const json = page.json();
  const text = (name: string): string => {
    const value = textField(json, name);
    if (value === undefined) throw invalidAnswer(page, `gives no ${name}`);
    return value;
  };
  const link = (name: string): URL => resolveUrl(text(name), page.url);
  checkProtocols(textsField(json, "protocols"), build);
  if (`${text("os")}_${text("arch")}` !== build.platform)
    throw invalidAnswer(page, "offers another platform's package");

  const { bytes: list } = await installation.web.read(link("shasums_url"));
  const keys = listField(field(json, "signing_keys"), "gpg_public_keys").flatMap(
    (key) => textField(key, "ascii_armor") ?? [],
  );
  const trust = await checkSignature(list, keys, () => link("shasums_signature_url"), build, installation);
  const sums = new Map(
    Array.from(list.toString().matchAll(/^([\da-f]{64}) [ *]?(.+?)\r?$/gm), ([, sum, name]) => [name, sum]),
  );
  const [filename, shasum] = [text("filename"), text("shasum").toLowerCase()];
  if (sums.get(filename) !== shasum) {
    throw new Refusal(
      "Provider checksum mismatch",
      `The registry's checksum for ${filename} is not in the signed list.`,
    );
  }
  return {
    location: { kind: "url", url: link("download_url") },
    hashes: [`zh:${shasum}`],
    vouched: Array.from(sums.values(), (sum) => `zh:${sum}`),
    trust,
  };
}

function checkProtocols(protocols: readonly string[], { version }: Build): void {
  if (protocols.length === 0 || protocols.some((protocol) => /^[56](?:\.|$)/.test(protocol))) return;
  throw new Refusal(
    "Incompatible provider version",
    `Version ${version} speaks plugin protocol ${protocols.join(" and ")}, and cairn speaks 5 and 6. Choose another version.`,
  );
}

/** The default registry has no keys for some of its providers. Any other registry must name one. */
async function checkSignature(
  list: Buffer,
  keys: readonly string[],
  signatureUrl: () => URL,
  { source }: Build,
  { context: { environment }, web }: Installation,
): Promise<string> {
  if (keys.length > 0) {
    const { bytes: signature } = await web.read(signatureUrl());
    const signer = await (await import("./signature.ts")).signerOf(list, signature, keys);
    if (!signer)
      throw new Refusal(
        "Invalid provider signature",
        "None of the keys that the registry names for it signed its checksums.",
      );
    // Many keys in the public registry have expired since they signed.
    if (signer.hasExpired && environment.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true")
      throw new Refusal(
        "Expired signing key",
        `The key ${signer.keyId} has expired, and OPENTOFU_ENFORCE_GPG_EXPIRATION is set.`,
      );
    return `signed, key ID ${signer.keyId}${signer.hasExpired ? ", which has expired" : ""}`;
  }
  if (hostOf(source) === DEFAULT_REGISTRY && environment.OPENTOFU_ENFORCE_GPG_VALIDATION !== "true") {
    return "verified checksum; the registry has no key to check a signature with";
  }
  throw new Refusal("Unsigned provider", `${hostOf(source)} names no key to check its signature with.`);
}
