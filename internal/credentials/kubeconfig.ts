// The cluster and the user that kubeconfig files select. As in kubectl, the first file to define a name wins.
import { dirname } from "node:path";
import { userPath } from "../platform/environment.ts";
import { fileText, textAt, type Arguments } from "./sources.ts";

/** A `cluster` or a `user`. */
export interface Section {
  readonly fields: Readonly<Record<string, unknown>>;
  /** Of its file. Relative paths start here. */
  readonly folder: string;
}

export async function readKubeconfig(
  paths: readonly string[],
  args: Arguments,
): Promise<{ cluster: Section; user?: Section }> {
  const { parseDocument } = await import("yaml");
  const files = paths.map((path) => {
    const document = parseDocument(fileText(path, "config_path", args), { merge: true });
    // The parser's message would quote the line, which may hold a token.
    const [error] = document.errors;
    if (error) throw new Error(`${path} is not valid YAML, on line ${error.linePos?.[0].line ?? 1}`);
    return { content: (document.toJS() ?? {}) as Section["fields"], folder: dirname(userPath(path, args)) };
  });
  const section = (kind: string, name: string): Section => {
    for (const { content, folder } of files) {
      const entry = [content[`${kind}s`]].flat().find((each) => textAt(each, "name") === name);
      if (entry) return { fields: (entry as Record<string, Section["fields"] | undefined>)[kind] ?? {}, folder };
    }
    throw new Error(`The kubeconfig has no ${kind} "${name}"`);
  };
  const current = files.map(({ content }) => textAt(content, "current-context")).find(Boolean);
  const contextName = args.text("config_context", "KUBE_CTX") ?? current;
  const context = contextName ? section("context", contextName).fields : {};
  const cluster = args.text("config_context_cluster", "KUBE_CTX_CLUSTER") ?? textAt(context, "cluster");
  const user = args.text("config_context_auth_info", "KUBE_CTX_AUTH_INFO") ?? textAt(context, "user");
  if (!cluster) throw new Error("The kubeconfig selects no cluster. Set config_context");
  return { cluster: section("cluster", cluster), user: user ? section("user", user) : undefined };
}
