// A distant cloud, on loopback: as much of CloudWatch Logs as its groups and streams need. All that is asked for exists.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

type Request = Readonly<Record<string, string | undefined>>;

const arnOf = (group = ""): string => `arn:aws:logs:eu-west-1:123456789012:log-group:${group}`;

const ANSWERS: Readonly<Record<string, (request: Request) => object>> = {
  CreateLogGroup: () => ({}),
  CreateLogStream: () => ({}),
  ListTagsForResource: () => ({ tags: {} }),
  DescribeLogGroups: ({ logGroupNamePrefix: name }) => ({
    logGroups: [{ logGroupName: name, arn: `${arnOf(name)}:*`, logGroupClass: "STANDARD" }],
  }),
  DescribeLogStreams: ({ logGroupName: group, logStreamNamePrefix: name }) => ({
    logStreams: [{ logStreamName: name, arn: `${arnOf(group)}:log-stream:${name}` }],
  }),
};

export class FarApi {
  /** What each answer takes. */
  milliseconds = 0;
  /** Further calls within a second are throttled. */
  callsPerSecond = Infinity;
  #recent: number[] = [];

  readonly #server = createServer((request, response) => {
    const action = String(request.headers["x-amz-target"]).replace(/^.*\./, "");
    json(request)
      .then((body) => this.#answer(action, body as Request))
      .then(([status, answer]) => response.writeHead(status).end(JSON.stringify(answer)))
      .catch(() => response.destroy());
  });

  /** Gives the environment that sends the AWS provider here. */
  async listen(): Promise<NodeJS.ProcessEnv> {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    return { AWS_ENDPOINT_URL: `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}` };
  }

  async #answer(action: string, request: Request): Promise<[number, object]> {
    const now = performance.now();
    this.#recent = this.#recent.filter((time) => time > now - 1000);
    const isAllowed = this.#recent.length < this.callsPerSecond;
    if (isAllowed) this.#recent.push(now);
    await sleep(this.milliseconds);
    if (!isAllowed) return [400, { __type: "ThrottlingException", message: "Rate exceeded" }];
    const answer = ANSWERS[action]?.(request);
    return answer ? [200, answer] : [400, { __type: "UnknownOperationException", message: action }];
  }
}
