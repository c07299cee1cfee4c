import type { BrokerId } from '../domain/cluster.ts';
import { Refusal, Unreachable } from '../domain/errors.ts';
import type { Answer, KafkaAccess } from '../domain/kafka.ts';
import { Metadata } from './apis/cluster.ts';
import { credentialsFor } from './credentials.ts';
import { BrokerAway } from './failure.ts';
import { createLink, type Link } from './link.ts';
import type { Send } from './session.ts';
import type { Value } from './wire/types.ts';

/** The live brokers at one moment. */
export type Brokers = {
  ids: readonly BrokerId[];
  /** Runs `work` against one broker. If that broker is away, only this answer fails. */
  ask<T>(id: BrokerId, work: (send: Send) => Promise<T>): Promise<Answer<T>>;
};

export type Router = {
  /** For what any broker can serve. The same one is used until it fails, so that reads do not go back in time. */
  send: Send;
  metadata(topics: readonly string[] | undefined): Promise<Value<typeof Metadata.response>>;
  brokers(): Promise<Brokers>;
  close(): void;
};

const ATTEMPTS = 3;
const NO_TOPIC_ID = 'AAAAAAAAAAAAAAAAAAAAAA';

const addressOf = ({ host, port }: { host: string; port: number }) =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

export const metadataRequest = (topics: readonly string[] | undefined) => ({
  topics: topics?.map((name) => ({ topicId: NO_TOPIC_ID, name })) ?? null,
  allowAutoTopicCreation: false,
  includeTopicAuthorizedOperations: true,
});

export function createRouter(access: KafkaAccess): Router {
  const credentials = credentialsFor(access);
  const links = new Map<string, Link>();
  let discovered: readonly string[] = [];
  let home: Promise<Link> | undefined;
  let closed = false;

  function linkTo(address: string): Link {
    const link = links.get(address) ?? createLink(address, credentials);
    links.set(address, link);
    if (closed) link.close();
    return link;
  }

  const candidates = () => [...new Set([...access.brokers, ...discovered])].map(linkTo);

  const send: Send = async (api, request) => {
    for (let attempt = 1; ; attempt++) {
      const chosen = (home ??= firstToAnswer(candidates()));
      const link = await chosen.catch((error: unknown) => {
        if (home === chosen) home = undefined;
        throw error;
      });
      try {
        return await link.send(api, request);
      } catch (error) {
        if (error instanceof BrokerAway) {
          if (home === chosen) home = undefined;
          if (attempt < ATTEMPTS && !(api.writes && error.sent)) continue;
          throw unreachable([error]);
        }
        // It may be only this broker that is cut off from the controller.
        if (error instanceof Unreachable && home === chosen) {
          home = firstToAnswer(candidates().filter((other) => other !== link)).catch(() => link);
        }
        throw error;
      }
    }
  };

  async function metadata(topics: readonly string[] | undefined) {
    const response = await send(Metadata, metadataRequest(topics));
    discovered = response.brokers.map(addressOf);
    return response;
  }

  async function brokers(): Promise<Brokers> {
    const addresses = new Map((await metadata([])).brokers.map((broker) => [broker.nodeId, addressOf(broker)]));
    return {
      ids: [...addresses.keys()],
      async ask(id, work) {
        const address = addresses.get(id);
        if (address === undefined) return away(`Broker ${id} is not among Kafka's live brokers`);
        try {
          return { ok: true, value: await work(linkTo(address).send) };
        } catch (error) {
          if (error instanceof BrokerAway) return away(`Kafka broker ${id} at ${error.message}`);
          throw error;
        }
      },
    };
  }

  function close(): void {
    closed = true;
    for (const link of links.values()) link.close();
  }

  return { send, metadata, brokers, close };
}

/** For a call that cannot do without any of its brokers. */
export function required<T>(answer: Answer<T>): T {
  if (!answer.ok) throw new Unreachable(answer.failure.message);
  return answer.value;
}

/** All are tried at once, so that the wait does not grow with the number of silent brokers. */
async function firstToAnswer(links: readonly Link[]): Promise<Link> {
  try {
    return await Promise.any(links.map((link) => link.reach().then(() => link)));
  } catch (error) {
    const reasons = (error as AggregateError).errors as Error[];
    for (const reason of reasons) if (reason instanceof Refusal) throw reason;
    throw unreachable(reasons);
  }
}

const unreachable = (reasons: readonly Error[]) =>
  new Unreachable(`Kafka is unreachable: ${[...new Set(reasons.map(({ message }) => message))].join('; ')}`);

const away = (message: string): Answer<never> => ({
  ok: false,
  failure: { code: 'UNREACHABLE', message, transient: true },
});
