// hcl2json writes every expression as a template. In a few places, JSON syntax reads a string in another way.

/** A path is the types of the blocks around an argument and then its name, joined by dots. */
const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})$`);

const RESOURCE = "(?:resource|data|ephemeral|defaults|append|check\\.data)";

const NATIVE = anyOf(
  `(?:${RESOURCE}|module|output)\\.depends_on`,
  `(?:${RESOURCE}|import|action)\\.provider`,
  `(?:${RESOURCE}|module)\\.lifecycle\\.(?:ignore_changes|replace_triggered_by|before|notify|subscribe)`,
  `(?:${RESOURCE}|removed)\\.provisioner\\.(?:when|on_failure)`,
  ".+\\.dynamic\\.iterator",
  "terraform\\.required_providers\\.[^.]+",
  "module\\.providers",
  "(?:variable|output)\\.type",
  "language\\.edition",
  `${RESOURCE}\\.lifecycle\\.action_trigger\\.(?:events|actions)`,
  "(?:moved|removed|import)\\.(?:from|to)",
  "function\\.params",
  "chain\\.steps",
);

const CONSTANT = anyOf(
  "variable\\.default",
  "(?:variable|output)\\.(?:description|sensitive|ephemeral|nullable|deprecated|const)",
  `(?:${RESOURCE}|removed)\\.lifecycle\\.(?:create_before_destroy|destroy)`,
  "provider\\.(?:alias|version)",
  "terraform\\.required_version",
  "language\\.compatible_with\\.opentofu",
  "chain\\.notify",
);

/** A `native` string holds a reference, a keyword or a type without `${}`. A `constant` one is plain text. */
export function readingAt(path: string, fileName: string): "template" | "native" | "constant" {
  if (fileName.endsWith(".tfvars") || CONSTANT.test(path)) return "constant";
  return NATIVE.test(path) ? "native" : "template";
}
