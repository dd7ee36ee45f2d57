// The build gives Ink this in place of the package widest-line, which splits a whole row into graphemes as soon as it
// holds one line of a tree. That was a third of the time that a page of the review takes at 200 columns.
import { stripVTControlCharacters } from "node:util";
import { span, widthOf } from "./line.ts";

export default function widestLine(text: string): number {
  const lines = stripVTControlCharacters(text).split("\n");
  return Math.max(...lines.map((line) => widthOf([span(line)])));
}
