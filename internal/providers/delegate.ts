import type { Provider } from "./provider.ts";

/** A provider with these members, and otherwise those of whichever one serves at the moment. */
export function delegate(serving: () => Provider, own: Partial<Provider>): Provider {
  return new Proxy(serving(), {
    get(_, name) {
      const member: unknown = Reflect.get(Object.hasOwn(own, name) ? own : serving(), name);
      return typeof member === "function" ? member.bind(serving()) : member;
    },
  });
}
