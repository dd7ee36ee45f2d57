import { span, type Line } from "../line.ts";

const KEYS: readonly (readonly [string, string])[] = [
  ["j k, Up Down", "move, or scroll an open page; J K scroll the pane"],
  ["PgUp PgDn, g G", "move by a page, or to the start or the end"],
  ["n N", "go to the next or the previous delete or replacement"],
  ["Enter", "open a change, or unfold a group or a block's instances"],
  ["h l, Left Right", "fold or unfold; z unfolds everything, and folds it again"],
  ["Tab, 1 2 3 4", "group by cause, module, type or action"],
  ["/", "search addresses, attribute names and values"],
  ["c u r d o", "list only creates, updates, replacements, deletes, others"],
  ["x", "list only what is left out"],
  ["Esc", "go back, or list everything again"],
  ["Space", "leave a change or a group out, or put it back"],
  ["m", "write the moved block of a rename, and plan again"],
  ["a", "apply or save all that is not left out, listed or not"],
  ["q", "quit, and apply nothing"],
];

export const HELP: readonly Line[] = [
  [span("Keys", "strong")],
  ...KEYS.map(([keys, meaning]) => [span(`  ${keys.padEnd(17)}`, "info"), span(meaning)]),
  [span("Symbols", "strong")],
  [span("  +  create    -/+  delete, then create    <=  read      ->  move")],
  [span("  ~  update    +/-  create, then delete    .   forget    <-  import")],
  [span("  -  delete    ./+  forget, then create    *   invoke    ×3  three instances")],
];
