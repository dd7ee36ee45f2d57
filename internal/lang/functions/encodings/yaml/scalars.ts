// What a scalar means to OpenTofu: mostly YAML 1.2, with the booleans and timestamps of YAML 1.1.
import { parseNumber } from "../../../../values/numbers/number-text.ts";
import { fromBigInt } from "../../../../values/numbers/number.ts";
import { boolValue, NULL, numberValue, stringValue, type Value } from "../../../../values/value.ts";
import { isProblem } from "../../definition.ts";
import { formatTimestamp, timestampOf } from "../../time/timestamp.ts";
import { decodeBase64 } from "../bytes.ts";

export const CORE_TAGS = "tag:yaml.org,2002:";

/** Quotes make a string even under one of these. */
const QUOTABLE = new RegExp(`^${CORE_TAGS}(?:null|bool|int|float|timestamp)$`);

const spelledAs = (words: string, value: Value): [string, Value][] => words.split(" ").map((word) => [word, value]);

const WORDS = new Map([
  ...spelledAs("y Y yes Yes YES on On ON true True TRUE", boolValue(true)),
  ...spelledAs("n N no No NO off Off OFF false False FALSE", boolValue(false)),
  ...spelledAs(" ~ null Null NULL", NULL),
  ...spelledAs(".inf .Inf .INF +.inf +.Inf +.INF", numberValue(Infinity)),
  ...spelledAs("-.inf -.Inf -.INF", numberValue(-Infinity)),
]);

const DATE = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

function readDate(text: string): Value | undefined {
  const [, year, month, day, separator, hour = "0", minute = "0", second = "0", zone] = DATE.exec(text) ?? [];
  if (year === undefined || /t/i.test(separator ?? "") !== (zone !== undefined)) return undefined;
  const timestamp = timestampOf([year, month, day, hour, minute, second].map(Number), "", zone ?? "Z");
  return timestamp && stringValue(formatTimestamp(timestamp));
}

function readNumber(text: string): Value | undefined {
  const number = /^(?:0o[0-7]+|0x[\da-fA-F]+)$/.test(text) ? fromBigInt(BigInt(text)) : parseNumber(text);
  return number === undefined ? undefined : numberValue(number);
}

/** Nothing where the tag is not supported, or the text does not suit it. */
export function readScalar(text: string, tag: string | undefined, quoted: boolean): Value | undefined {
  if (quoted && (tag === undefined || QUOTABLE.test(tag))) return stringValue(text);
  if (tag === undefined) {
    if (/^\.(?:nan|NaN|NAN)$/.test(text)) return undefined;
    return WORDS.get(text) ?? readDate(text) ?? readNumber(text) ?? stringValue(text);
  }
  const word = WORDS.get(text);
  switch (tag.startsWith(CORE_TAGS) && tag.slice(CORE_TAGS.length)) {
    case "str":
      return stringValue(text);
    case "binary":
      return isProblem(decodeBase64(text)) ? undefined : stringValue(text);
    case "null":
      return NULL;
    case "bool":
      return word?.kind === "bool" ? word : undefined;
    case "int":
    case "float":
      return word?.kind === "number" ? word : readNumber(text.replaceAll("_", ""));
    case "timestamp":
      return readDate(text);
    default:
      return undefined;
  }
}
