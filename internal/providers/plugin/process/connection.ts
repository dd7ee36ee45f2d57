import { causeOf } from "../../../diagnostics/diagnostic.ts";
import { Disconnected, Fault } from "../fault.ts";
import { eachMessage } from "../protocol/framing.ts";
import { StdioData, type Protocol } from "../protocol/messages.ts";
import { GET_SCHEMA, SHUTDOWN_PATH, STDIO_PATH, type Method } from "../protocol/methods.ts";
import { asBuffer, NO_BYTES, type Content, type Fields } from "../protocol/protobuf.ts";
import { selfSigned, type Credentials } from "./certificate.ts";
import type { Channel } from "./channel.ts";
import { Child, type Launch } from "./child.ts";
import { parseHandshake, type Endpoint } from "./handshake.ts";
import { loggingFor, Output } from "./output.ts";

/** How long a plugin may give no sign of life, at its start or later. A call itself may take any time. */
const SILENCE_MS = 60_000;

/** Silence is counted in a timer's ticks, not read off a clock, so a suspended laptop or a busy cairn blames no plugin. */
const SILENCE_TICKS = 12;

/** How long a plugin gets to exit, once it was asked to or its connection broke. */
const EXIT_MS = 2000;

/** One key serves every plugin of every stack. It never leaves this process. */
let credentials: Credentials | undefined;

const discard = (): void => {};

interface Started {
  readonly protocol: Protocol;
  readonly channel: Channel;
}

/** A plugin to start, or one that someone else has started, and that is left running. */
export type Target = Launch | (Omit<Launch, "executable"> & { readonly running: Endpoint });

/** One running plugin, from its launch to its end. Whatever goes wrong with it becomes a `Fault`. */
export class Connection {
  /** Rejects with the reason why the plugin cannot be used. */
  readonly #started: Promise<Started>;
  readonly #output: Output;
  /** It alone keeps Node from exiting, and only while someone waits for the plugin. */
  readonly #timer = setInterval(() => this.#checkAlive(), SILENCE_MS / SILENCE_TICKS).unref();
  #child: Child | undefined;
  #channel: Channel | undefined;
  #fault: Fault | undefined;
  #schemaRequest: Promise<unknown> | undefined;
  /** Once there is nothing left for a call to wait for. */
  #ready: Started | undefined;
  #waiting = 0;
  #silentTicks = 0;
  #closed: Promise<void> | undefined;

  constructor(target: Target) {
    const { variables, write } = loggingFor(target.source, target);
    this.#output = new Output(write);
    this.#started = "running" in target ? this.#attach(target.running) : this.#start(target, variables);
    // A plugin that was started ahead of need may fail with nobody listening.
    this.#started.catch(() => {});
  }

  /** Asks for the schema and drops the answer. Every later call waits for that. */
  requestSchemaFirst(): void {
    this.#schemaRequest = this.callEncoded(GET_SCHEMA, NO_BYTES, discard);
    this.#schemaRequest.catch(() => {});
  }

  /** Rejects when a call is sure to fail before the plugin gets it. */
  async usable(): Promise<Started> {
    const schemaRequest = this.#schemaRequest;
    await schemaRequest;
    const started = await this.#waitFor(this.#started);
    if (this.#fault) throw this.#fault;
    // The request for the schema comes through here too, before it is noted.
    if (schemaRequest === this.#schemaRequest) this.#ready = started;
    return started;
  }

  async call<Request extends Fields, Response extends Fields>(
    method: Method<Request, Response>,
    request: Content<Request>,
  ): Promise<Content<Response>> {
    const answer = await this.callEncoded(method, method.request.encode(request));
    try {
      return method.response.decode(answer);
    } catch (error) {
      throw new Fault("response", `sent a broken message: ${causeOf(error)}`);
    }
  }

  /** For a method that answers any number of times. */
  async stream<Request extends Fields, Response extends Fields>(
    method: Method<Request, Response>,
    request: Content<Request>,
    receive: (answer: Content<Response>) => void,
  ): Promise<void> {
    let broken: Fault | undefined;
    const take = eachMessage((message) => {
      try {
        receive(method.response.decode(message));
      } catch (error) {
        broken ??= new Fault("response", `sent a broken message: ${causeOf(error)}`);
      }
    });
    await this.callEncoded(method, method.request.encode(request), take);
    if (broken) throw broken;
  }

  async callEncoded(
    { paths }: Pick<Method, "paths">,
    request: Uint8Array,
    take?: (chunk: Buffer) => void,
  ): Promise<Buffer> {
    const { protocol, channel } = (!this.#fault && this.#ready) || (await this.usable());
    this.#beginWait();
    try {
      return await channel.call(paths[protocol], request, take);
    } catch (error) {
      return await this.#explain(error);
    } finally {
      this.#endWait();
    }
  }

  /** Calls under way fail. */
  close(): Promise<void> {
    return (this.#closed ??= this.#waitFor(this.#shutDown()).finally(() => clearInterval(this.#timer)));
  }

  async #start(launch: Launch, variables: NodeJS.ProcessEnv): Promise<Started> {
    credentials ??= selfSigned();
    const added = { ...variables, PLUGIN_CLIENT_CERT: credentials.cert };
    const child = new Child(launch, added, (text) => this.#output.add(text));
    this.#child = child;
    const died = child.ended.then((how) => {
      const output = this.#output.explanation();
      if (this.#channel) throw this.#fail(new Fault("crash", `${how} while cairn was using it`, output));
      const advice = `Check that ${launch.executable} is a provider plugin for this platform`;
      throw this.#fail(new Fault("start", `${how} before its handshake. ${advice}`, output));
    });
    // It may reject before the race below listens.
    died.catch(() => {});
    // HTTP/2 and TLS take a while to get ready, so that is done while the plugin comes up.
    const { Channel, secureContextOf } = await import("./channel.ts");
    const secureContext = secureContextOf(credentials);
    const handshake = parseHandshake(await Promise.race([child.firstLine, died]));
    if (handshake instanceof Fault) throw this.#fail(handshake);
    try {
      this.#channel = new Channel(handshake.address, { secureContext, announced: handshake.certificate });
      await Promise.race([this.#channel.connected, died]);
      // After its handshake a Go plugin prints only through this stream, and blocks when nobody reads it.
      this.#channel.subscribe(STDIO_PATH, (message) => this.#logPrinted(message));
      return { protocol: handshake.protocol, channel: this.#channel };
    } catch (error) {
      throw this.#fail(new Fault("start", `refused the connection: ${causeOf(error)}`, this.#output.explanation()));
    }
  }

  async #attach({ protocol, address }: Endpoint): Promise<Started> {
    const { Channel } = await import("./channel.ts");
    if (this.#fault) throw this.#fault;
    try {
      this.#channel = new Channel(address);
      await this.#channel.connected;
      return { protocol, channel: this.#channel };
    } catch (error) {
      throw this.#fail(
        new Fault("start", `cannot be reached: ${causeOf(error)}. Start it again, or unset the variable`),
      );
    }
  }

  #logPrinted(message: Buffer): void {
    try {
      const { data } = StdioData.decode(message);
      if (data) this.#output.log?.(asBuffer(data).toString().trimEnd());
    } catch {
      // Only a line of the log is lost.
    }
  }

  async #waitFor<T>(work: Promise<T>): Promise<T> {
    this.#beginWait();
    try {
      return await work;
    } finally {
      this.#endWait();
    }
  }

  #beginWait(): void {
    if (this.#waiting++ === 0) this.#timer.ref();
  }

  #endWait(): void {
    if (--this.#waiting === 0) this.#timer.unref();
  }

  #checkAlive(): void {
    // A provider that cairn did not start may stand still in a debugger.
    if (this.#fault || this.#waiting === 0 || !this.#child) return;
    if (this.#silentTicks === 0) this.#channel?.probe(() => (this.#silentTicks = 0));
    if (this.#silentTicks++ < SILENCE_TICKS) return;
    const time = `${SILENCE_MS / 1000} seconds`;
    const output = this.#output.explanation();
    if (this.#channel) this.#fail(new Fault("hang", `gave no sign of life for ${time}, so cairn ended it`, output));
    else this.#fail(new Fault("start", `sent no handshake within ${time}, so cairn ended it`, output));
  }

  /** A broken connection is nearly always a dying process, whose exit code and last output say more. */
  async #explain(error: unknown): Promise<never> {
    if (!(error instanceof Disconnected)) throw error;
    if (!this.#fault) await this.#exitOrTimeout();
    throw this.#fail(new Fault("crash", `broke its connection to cairn: ${error.message}`, this.#output.explanation()));
  }

  /** The first fault is the cause of all later ones, so it is the one that everybody gets. */
  #fail(fault: Fault): Fault {
    this.#fault ??= fault;
    if (!this.#closed) this.#child?.kill();
    this.#channel?.destroy();
    return this.#fault;
  }

  async #shutDown(): Promise<void> {
    const healthy = !this.#fault;
    this.#fault ??= new Fault("call", "was shut down before it had answered");
    if (healthy && this.#child && this.#channel) {
      // The plugin exits without answering.
      this.#channel.call(SHUTDOWN_PATH, NO_BYTES, discard).catch(() => {});
      await this.#exitOrTimeout();
    }
    this.#child?.kill();
    this.#channel?.destroy();
    await this.#exitOrTimeout();
  }

  #exitOrTimeout(): Promise<unknown> {
    let timer: NodeJS.Timeout;
    // If it was cairn that was busy for all that time, the exit is heard of first.
    const timeout = new Promise((expired) => (timer = setTimeout(() => setImmediate(expired, undefined), EXIT_MS)));
    return Promise.race([this.#child?.ended, timeout]).finally(() => clearTimeout(timer));
  }
}
