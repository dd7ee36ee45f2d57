/** Unwinds a parser to where it can go on, after the error has been reported. It never leaves this folder. */
const ABANDONED = new Error("syntax error");

/** The result of `parse`, or nothing when it called `abandon`. */
export function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error === ABANDONED) return undefined;
    throw error;
  }
}

export function abandon(): never {
  throw ABANDONED;
}
