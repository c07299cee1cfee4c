import { createRequire } from 'node:module';
import { ApiVersions } from '../src/kafka/apis/cluster.ts';

type Connection = { send: (this: Connection, exchange: { request: { apiKey: number } }) => unknown };

const { prototype } = createRequire(import.meta.url)('kafkajs/src/network/connection') as { prototype: Connection };

/** The requests that this process sends to Kafka meanwhile, other than greetings and signs of life. */
export async function countRequests(work: () => Promise<unknown>): Promise<number> {
  const { send } = prototype;
  let requests = 0;
  prototype.send = function (exchange) {
    if (exchange.request.apiKey !== ApiVersions.key) requests++;
    return send.call(this, exchange);
  };
  try {
    await work();
    return requests;
  } finally {
    prototype.send = send;
  }
}
