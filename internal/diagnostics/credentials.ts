// The places where a configuration spells out credentials. An error quotes its lines, and the error may be one of syntax,
// so these are found in the bare text.

const TOP_LEVEL =
  "terraform|resource|data|ephemeral|variable|output|locals|module|provider|check|moved|import|removed|action|policy";
const SETTINGS = "backend|cloud|encryption";
const BLOCKS = `${TOP_LEVEL}|${SETTINGS}|required_providers`;

const NATIVE = {
  blockStart: new RegExp(String.raw`^[ \t\uFEFF]*(${BLOCKS})[ \t]*(?:["{]|\w+[ \t]*\{|$)`, "gm"),
  /** The headers of blocks, the names of arguments, and values that are plain references. */
  harmless:
    /^[ \t]*(?:[a-z_]+(?:[ \t]+"[\w-]*")*[ \t]*\{[ \t]*)*(?:[a-z_\d]+[ \t]*=(?!=|$)[ \t]*(?:(?:var|local|key_provider|method)\.[\w.-]+$)?|\}$)?/gm,
};

const JSON_SYNTAX = {
  blockStart: new RegExp(String.raw`"(${BLOCKS})"\s*:\s*[{[]`, "g"),
  harmless: /"[a-z_\d]+"[ \t]*:[ \t{]*|^[ \t{}[\],]+/gm,
};

/** In a URL, such as a module's source: the login, and the arguments that hold a key. */
const IN_URL =
  /(?<=https?:\/\/)[^\s"/@]+(?=@)|(?<=:\/\/[^\s"/:]{0,99}:)[^\s"/@]+(?=@)|(?<=[?&](?:aws_access_key_secret|aws_access_token|sshkey|sig)=)[^\s"&]+/g;

/** In any block, the text of an argument whose name says what it holds. */
const NAMED_SECRET = /(?<=(?:passphrase|password|token|secret|secret_key)[ \t]{0,40}=[ \t]{0,9}")(?!\$\{).*[^"\r\n]/g;

const stars = (text: string): string => text.replace(/[^\r\n]/g, "*");

/** With stars for the values in `backend`, `cloud` and `encryption` blocks, and for what is plainly a secret elsewhere. */
export function withoutCredentials(text: string, isJson: boolean): string {
  const { blockStart, harmless } = isJson ? JSON_SYNTAX : NATIVE;
  const starts = [...text.matchAll(blockStart)];
  let inTerraform = false;
  const blocks = starts.map(({ 1: type = "", index }, at) => {
    const block = text.slice(index, starts[at + 1]?.index);
    if (TOP_LEVEL.split("|").includes(type)) inTerraform = type === "terraform";
    // A resource may have a block of the same name.
    return inTerraform && SETTINGS.split("|").includes(type) ? starsBut(harmless, block) : block;
  });
  return (text.slice(0, starts[0]?.index) + blocks.join("")).replace(IN_URL, stars).replace(NAMED_SECRET, stars);
}

function starsBut(harmless: RegExp, text: string): string {
  let result = "";
  for (const { 0: kept, index } of text.matchAll(harmless)) result += stars(text.slice(result.length, index)) + kept;
  return result + stars(text.slice(result.length));
}
