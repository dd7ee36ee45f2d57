export interface Style {
  readonly color: boolean;
  /** The user asked for the sensitive values of plans, states and outputs. Messages stay masked. */
  readonly showSensitive?: boolean;
}

export const PLAIN: Style = { color: false };

const CODES = { bold: 1, red: 31, green: 32, yellow: 33, cyan: 36, gray: 90 } as const;

export type Color = keyof typeof CODES;

export function paint(style: Style, color: Color, text: string): string {
  return style.color && text !== "" ? `\u001b[${CODES[color]}m${text}\u001b[${color === "bold" ? 22 : 39}m` : text;
}

const SYMBOL_COLORS: Readonly<Record<string, Color>> = {
  "+": "green",
  "-": "red",
  "~": "yellow",
  "<=": "cyan",
  ".": "red",
};

/** Colours each part of a symbol such as `-/+`. */
export function paintSymbol(style: Style, symbol: string): string {
  return style.color ? symbol.replace(/<=|[-+~.]/g, (part) => paint(style, SYMBOL_COLORS[part]!, part)) : symbol;
}
