import { setTimeout as sleep } from 'node:timers/promises';
import type { KafkaReader } from '../domain/kafka.ts';
import { sameSet } from '../domain/seen.ts';

/** Brief, since a replica that lags for some other reason will not show at all. */
const LOOKS = 10;
const BETWEEN_LOOKS_MS = 5;

/**
 * Whether the moves of any of these topics have ended, which costs Kafka far less to ask than a pass does. The
 * controller drops a move before the brokers hear of it, and a pass in between would only rewrite the throttles. So
 * a yes waits for the brokers to show it.
 */
export async function hasLanded(kafka: Pick<KafkaReader, 'moves' | 'layout'>, topics: readonly string[]) {
  const moving = new Set((await kafka.moves()).map(({ topic }) => topic));
  const landed = topics.filter((topic) => !moving.has(topic));
  if (landed.length === 0) return false;
  for (let left = LOOKS; left > 0; left--) {
    const partitions = [...(await kafka.layout(landed)).topics.values()].flatMap((topic) => topic.partitions);
    if (partitions.every(({ replicas, isr }) => sameSet(replicas, isr))) break;
    await sleep(BETWEEN_LOOKS_MS);
  }
  return true;
}
