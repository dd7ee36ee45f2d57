import manifest from "../../package.json" with { type: "json" };

export const CAIRN_VERSION: string = manifest.version;

/** The OpenTofu release whose language and formats cairn follows. State and plan JSON name it as their writer. */
export const LANGUAGE_VERSION = "1.12.6";
