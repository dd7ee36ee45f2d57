import { NotReady } from "../system/system.ts";

export type Verb = "start" | "stop" | "restart" | "reload";

/** One that is `failing` ends, and is started again, over and over. */
export type State = "running" | "stopped" | "starting" | "stopping" | "failing";

export interface Status {
  readonly state: State;
  /** Tells one run of the service from the next. */
  readonly run?: string;
  /** It has a process that may yet end, unlike a timer or a command that has finished. */
  readonly hasProcess?: boolean;
}

/** One service, as whatever runs it sees it. A service that is not installed yet rejects with `NotInstalled`. */
export interface ServiceManager {
  status(): Promise<Status>;
  control(verb: Verb): Promise<void>;
  /** Whether it starts at boot. */
  isEnabled(): Promise<boolean>;
  setEnabled(enabled: boolean): Promise<void>;
  /** A manager without these cannot mask, or has no log. */
  readonly masking?: { isMasked(): Promise<boolean>; setMasked(masked: boolean): Promise<void> };
  lastLogLines?(): Promise<string>;
}

export const statusOf = (isRunning: boolean): Status => ({ state: isRunning ? "running" : "stopped" });

/** The service has no init script or unit file. */
export class NotInstalled extends NotReady {
  constructor(detail: string) {
    super("The service is not installed", detail, "name");
  }
}

/** Nothing where only the missing script or unit could have answered. */
export function ifInstalled<T>(query: Promise<T>): Promise<T | undefined> {
  return query.catch((error: unknown) => {
    if (error instanceof NotInstalled) return undefined;
    throw error;
  });
}
