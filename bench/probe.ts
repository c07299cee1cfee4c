import { setTimeout as sleep } from 'node:timers/promises';
import { connectProducer } from '../sandbox/kafka/data.ts';
import { p99, timed } from './report.ts';
import type { Stage } from './stage.ts';

const EVERY_MS = 50;
const PARTITIONS = 6;

/** An application that writes small records with acks=all. `stop` gives the 99th percentile of its waits. */
export async function startProbe({ cluster }: Stage, topic: string) {
  const producer = await connectProducer(cluster.bootstrap);
  const write = (n: number) => producer.send({ topic, messages: [{ partition: n % PARTITIONS, value: 'probe' }] });
  // The first write to each leader has to connect.
  for (let n = 0; n < PARTITIONS; n++) await write(n);

  const waits: number[] = [];
  const stopping = new AbortController();
  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      waits.push(await timed(() => write(waits.length)));
      await sleep(EVERY_MS, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
    await producer.disconnect();
  }
  const running = run();
  return {
    async stop(): Promise<number> {
      stopping.abort();
      await running;
      return p99(waits);
    },
  };
}
