import type { BrokerId, LogDir, TopicPartition } from '../domain/cluster.ts';
import type { Answer } from '../domain/kafka.ts';
import { ApiVersions, DescribeLogDirs } from './apis/cluster.ts';
import { partitionNumbers } from './batches.ts';
import { failureOf, orNotOffered } from './failure.ts';
import type { Router } from './router.ts';
import type { Value } from './wire/types.ts';

type Response = Value<typeof DescribeLogDirs.response>;

export async function logDirs(
  router: Router,
  ids: readonly BrokerId[],
  only?: readonly TopicPartition[],
): Promise<Map<BrokerId, Answer<LogDir[]>>> {
  if (ids.length === 0) return new Map();
  const brokers = await router.brokers();
  const request = { topics: only ? partitionNumbers(only) : null };
  const answers = ids.map(async (id) => {
    const answer = await brokers.ask(id, (send) =>
      orNotOffered(send(DescribeLogDirs, request).then(toAnswer), async (failure) => {
        // Callers also take any answer here as a sign of life.
        await send(ApiVersions, {});
        return { ok: false, failure } as const;
      }),
    );
    return [id, answer.ok ? answer.value : answer] as const;
  });
  return new Map(await Promise.all(answers));
}

function toAnswer(response: Response): Answer<LogDir[]> {
  const failure = failureOf(response);
  return failure ? { ok: false, failure } : { ok: true, value: response.results.map(toLogDir) };
}

function toLogDir({ errorCode, logDir, topics, totalBytes, usableBytes }: Response['results'][number]): LogDir {
  const sizes = new Map<string, Map<number, number>>();
  for (const { name, partitions } of topics) {
    // A future replica is a copy on its way to another directory of the same broker.
    const current = partitions.filter(({ isFutureKey }) => !isFutureKey);
    if (current.length === 0) continue;
    sizes.set(name, new Map(current.map((replica) => [replica.partitionIndex, Number(replica.partitionSize)])));
  }
  const volume = { totalBytes: Number(totalBytes), usableBytes: Number(usableBytes) };
  return { path: logDir, offline: errorCode !== 0, ...(totalBytes > 0 && { volume }), sizes };
}
