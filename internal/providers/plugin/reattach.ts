// TF_REATTACH_PROVIDERS names providers that are running already, as one that was started with -debug prints it.
import { parseProviderSource, type ProviderSource } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { listeningAt, type Endpoint } from "./process/handshake.ts";

/** Gives nothing after an error. */
export function parseReattach(text: string, diagnostics: Diagnostics): Map<ProviderSource, Endpoint> | undefined {
  const invalid = (detail: string): undefined => diagnostics.error("Invalid TF_REATTACH_PROVIDERS", detail);
  const entries = entriesIn(text);
  if (!entries) return invalid("It must be the JSON object that a provider prints when you start it with -debug.");
  const running = new Map<ProviderSource, Endpoint>();
  for (const [name, entry] of entries) {
    const source = parseProviderSource(name);
    if (!source) return invalid(`"${name}" is not a provider's source.`);
    // Providers that are older than protocol 6 give no version.
    const protocol = entry?.ProtocolVersion || 5;
    if (entry?.Protocol !== "grpc" || (protocol !== 5 && protocol !== 6))
      return invalid(`${name} must have the Protocol "grpc", and a ProtocolVersion of 5 or 6.`);
    const address = listeningAt(String(entry.Addr?.Network), entry.Addr?.String?.toString() ?? "");
    if (!address) return invalid(`The Addr of ${name} is neither a Unix socket nor a loopback port.`);
    running.set(source, { protocol, address });
  }
  return running;
}

interface Entry {
  readonly Protocol?: unknown;
  readonly ProtocolVersion?: unknown;
  readonly Addr?: { readonly Network?: string; readonly String?: string };
}

function entriesIn(text: string): [string, Entry | null][] | undefined {
  try {
    const parsed: unknown = JSON.parse(text);
    return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed) ? Object.entries(parsed) : undefined;
  } catch {
    return undefined;
  }
}
