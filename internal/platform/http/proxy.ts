// Which proxy leads to a server. The variables are read as Go reads them, so that cairn and its providers agree.
import { BlockList, isIP, isIPv6 } from "node:net";

const LOOPBACK = ["127.0.0.0/8", "::1"];

/** Throws if the proxy is of a kind that cairn cannot speak to. */
export function proxyFor(url: URL, environment: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => environment[name] || environment[name.toLowerCase()] || "";
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[(.*)\]$/, "$1");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exceptions = variable("NO_PROXY").toLowerCase().split(/[,\s]/);
  if (host === "localhost" || [...LOOPBACK, ...exceptions].some((entry) => covers(entry, host, port))) return undefined;
  const [, scheme = "http"] = /^([^:/]+):\/\//.exec(proxy) ?? [];
  if (!/^https?$/i.test(scheme))
    throw new Error(`${name} names a ${scheme} proxy, and cairn supports only HTTP and HTTPS proxies`);
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** An entry is `*`, a range, an address, or a domain with its subdomains. After `.` or `*.` it is the subdomains alone. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inRange(host, network, Number(bits));
  const [, written = entry, onlyPort = port] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  const name = written.replace(/^\[(.*)\]$/, "$1").replace(/^\*\./, ".");
  if (name === "" || onlyPort !== port) return false;
  if (isIP(name)) return inRange(host, name, isIPv6(name) ? 128 : 32);
  return name.startsWith(".") ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
}

function inRange(host: string, network: string, bits: number): boolean {
  const family = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");
  if (!isIP(host) || !isIP(network) || bits > (isIPv6(network) ? 128 : 32)) return false;
  const range = new BlockList();
  range.addSubnet(network, bits, family(network));
  return range.check(host, family(host));
}
