import type { ProviderSource } from "../../addresses/provider.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { InstallMethod } from "../cli-config/config.ts";
import { field, listField, textField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import type { Installation } from "../installation.ts";
import type { Origin } from "../providers/builds.ts";
import { invalidAnswer } from "../registry/web.ts";
import { digestOf, Repository } from "./repository.ts";

const RELEASE = "application/vnd.opentofu.provider";
const BUILD = "application/vnd.opentofu.provider-target";

/** What a template calls the parts of a provider's source. */
const PARTS = ["hostname", "namespace", "type"];
const PLACEHOLDER = /\$\{\s*([^}]*?)\s*\}/g;

/** An OCI registry with a repository for each provider, and a tag for each version. A tag has `_` for `+`. */
export function ociMirror(method: InstallMethod, installation: Installation): Origin {
  checkTemplate(method);
  const name = (source: ProviderSource): string =>
    method.location.replace(PLACEHOLDER, (_, part: string) => source.split("/")[PARTS.indexOf(part)] ?? "");
  const repositories = new Map<ProviderSource, Repository>();
  const repositoryOf = (source: ProviderSource): Repository =>
    getOrAdd(repositories, source, () => new Repository(name(source), installation));
  return {
    name,
    async list(source) {
      const tags = await repositoryOf(source).tags();
      return tags && { versions: tags.map((tag) => tag.replace("_", "+")) };
    },
    async offer({ source, version, platform }) {
      const repository = repositoryOf(source);
      const index = await repository.manifest(version.replace("+", "_"), RELEASE);
      const [entry, another] = listField(index?.json(), "manifests").filter(
        (each) => textField(each, "artifactType") === BUILD && platformOf(each) === platform,
      );
      if (!index || entry === undefined) return undefined;
      if (another !== undefined) throw invalidAnswer(index, `lists more than one package for ${platform}`);
      const manifest = await repository.manifest(digestOf(entry, index), BUILD);
      if (!manifest) throw invalidAnswer(index, `lists a package for ${platform} that the repository lacks`);
      const { request, digest } = repository.zipOf(manifest);
      if (!digest.startsWith("sha256:")) throw invalidAnswer(manifest, "must give its layer a SHA-256 digest");
      const hashes = [digest.replace("sha256:", "zh:")];
      return { location: { kind: "url", url: request }, hashes, vouched: hashes, trust: "verified checksum" };
    },
  };
}

const platformOf = (entry: unknown): string =>
  ["os", "architecture"].map((name) => textField(field(entry, "platform"), name)).join("_");

/** Without a part that may vary, two providers would share one repository. */
function checkTemplate({ location, include }: InstallMethod): void {
  const used = Array.from(location.matchAll(PLACEHOLDER), ([, part = ""]) => part);
  const unknown = used.find((part) => !PARTS.includes(part));
  if (unknown !== undefined) {
    throw new Refusal(
      "Invalid oci_mirror",
      `repository_template knows hostname, namespace and type, and not ${unknown}.`,
    );
  }
  const missing = PARTS.find((part, at) => {
    const allowed = new Set(include.map((pattern) => pattern.split("/")[at]));
    return !used.includes(part) && (allowed.size !== 1 || allowed.has("*"));
  });
  if (missing) {
    throw new Refusal(
      "Invalid oci_mirror",
      `repository_template must hold \${${missing}}, since include allows several.`,
    );
  }
}
