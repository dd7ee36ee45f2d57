/** Orders strings by their UTF-8 bytes. JavaScript's own order, by UTF-16 units, differs above U+FFFF. */
export function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return a.codePointAt(at)! - b.codePointAt(at)!;
  }
  return a.length - b.length;
}

const SURROGATE = /[\ud800-\udfff]/;

/** In the order of `compareStrings`. The built-in order is quicker, and the same while no character is above U+FFFF. */
export function sortedStrings(strings: Iterable<string>): string[] {
  const all = [...strings];
  return all.sort(all.some((text) => SURROGATE.test(text)) ? compareStrings : undefined);
}
