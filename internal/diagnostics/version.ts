import manifest from "../../package.json" with { type: "json" };

export const CAIRN_VERSION: string = manifest.version;

/** The OpenTofu release whose language and formats cairn follows. `show -json` names it as its writer. */
export const LANGUAGE_VERSION = "1.12.6";
