import type { RunEnvironment } from "../../platform/environment.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";

const textOf = (json: Json | undefined): string | undefined =>
  typeof json === "string" || typeof json === "number" || typeof json === "boolean" ? String(json) : undefined;

export const isTrue = (text = ""): boolean => /^(?:1|t|true)$/i.test(text);

/** A backend's arguments. Where one is not set, the first of the named environment variables that is stands in. */
export class Options implements RunEnvironment {
  readonly directory: string;
  readonly environment: NodeJS.ProcessEnv;

  constructor(
    private readonly config: JsonObject,
    { directory, environment }: RunEnvironment,
  ) {
    this.directory = directory;
    this.environment = environment;
  }

  text(name: string, ...variables: readonly string[]): string | undefined {
    return textOf(this.config[name]) || variables.map((variable) => this.environment[variable]).find(Boolean);
  }

  /** Set, but to the empty string, which `text` takes for not set. */
  isEmpty(name: string): boolean {
    return this.config[name] === "";
  }

  required(name: string, ...variables: readonly string[]): string {
    const text = this.text(name, ...variables);
    if (text !== undefined) return text;
    const ways = [
      "in the backend block",
      `with -backend-config="${name}=..."`,
      ...variables.map((each) => `in ${each}`),
    ];
    throw new Error(`The argument "${name}" is required. Set it ${ways.join(", or ")}`);
  }

  flag(name: string, ...variables: readonly string[]): boolean {
    const text = this.text(name, ...variables) ?? "false";
    if (isTrue(text) || /^(?:0|f|false)$/i.test(text)) return isTrue(text);
    throw new Error(`${variables.find((variable) => this.environment[variable]) ?? name} must be true or false`);
  }

  count(name: string, ...variables: readonly string[]): number | undefined {
    const text = this.text(name, ...variables);
    if (text !== undefined && !/^\d+$/.test(text)) throw new Error(`The argument "${name}" must be a whole number`);
    return text === undefined ? undefined : Number(text);
  }

  texts(name: string): string[] {
    const list = this.config[name];
    return isJsonArray(list) ? list.flatMap((item) => textOf(item) ?? []) : [];
  }

  numbers(name: string): number[] {
    const list = this.config[name];
    return isJsonArray(list) ? list.map(Number) : [];
  }

  textMap(name: string): [string, string][] {
    const map = this.config[name];
    return Object.entries(isJsonObject(map) ? map : {}).flatMap(([key, value]) => {
      const text = textOf(value);
      return text === undefined ? [] : [[key, text]];
    });
  }

  /** Throws if both are set, since one would be ignored. */
  exclusive(first: string, second: string): void {
    const isSet = (name: string): boolean => {
      const value = this.config[name] ?? "";
      return typeof value === "object" ? Object.keys(value).length > 0 : value !== "";
    };
    if (isSet(first) && isSet(second)) throw new Error(`Set either ${first} or ${second}, and not both`);
  }

  /** The arguments of an object or a block, if it is there. */
  nested(name: string): Options | undefined {
    const given = this.config[name];
    const object = isJsonArray(given) ? given[0] : given;
    return isJsonObject(object) ? new Options(object, this) : undefined;
  }
}

export const USUAL_HOST = "app.terraform.io";

/** What the CLI configuration and service discovery say of a host. */
export interface Hosts {
  token(host: string): Promise<string | undefined>;
  /** Where it offers a service such as `tfe.v2`. */
  service(host: string, id: string): Promise<URL>;
}
