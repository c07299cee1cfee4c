import { setImmediate as nextTurn } from 'node:timers/promises';
import { compact, sortBy } from 'es-toolkit';
import type { Redis } from 'ioredis';
import { Deed } from '../domain/deed.ts';
import { present, Refusal } from '../domain/errors.ts';
import { JobEvent } from '../domain/events.ts';
import { Job } from '../domain/job.ts';
import { matchesAny } from '../domain/names.ts';
import { Snapshot } from '../domain/snapshot.ts';
import { entryKey, LedgerEntry } from '../domain/throttle.ts';
import type { Feed } from '../engine/ports.ts';
import type { History } from '../operations/ports.ts';
import { Outline, Task } from '../steps/plan.ts';
import { decode, readField } from './decode.ts';
import type { Keys } from './keys.ts';

const CHANGES_PAGE = 5000;
const SLICE_CHARACTERS = 250_000;
/** In slices, so that a plan of many megabytes delays neither Slack's acknowledgements nor any job. */
async function decodeTasks(texts: readonly string[]): Promise<Task[]> {
  const tasks: Task[] = [];
  let characters = 0;
  for (const text of texts) {
    tasks.push(decode(Task, text));
    characters += text.length;
    if (characters < SLICE_CHARACTERS) continue;
    characters = 0;
    await nextTurn();
  }
  return tasks;
}

export function readHistory(redis: Redis, keys: Keys) {
  const missing = async (id: number) =>
    new Refusal(
      id > Number(await redis.get(keys.lastJob))
        ? `There is no job ${id}.`
        : `Job ${id} is no longer kept. A job goes after keepHistory, or after a week if it was never approved.`,
    );
  const job = async (id: number) => {
    const found = await readField(redis, keys.job(id), 'record', Job);
    if (!found) throw await missing(id);
    return found;
  };
  // One may have been pruned since its index was read.
  const jobs = async (ids: readonly (string | number)[]) =>
    compact(await Promise.all(ids.map((id) => readField(redis, keys.job(Number(id)), 'record', Job))));
  const feedEvents = async (feed: Feed, from: number) =>
    (await redis.lrange(keys.events(feed), from, -1)).map((text) => decode(JobEvent, text));

  const history: Omit<History, 'vanished' | 'lanes' | 'checkpoints'> = {
    job,
    async plan(id) {
      const [outline, tasks] = await Promise.all([
        readField(redis, keys.job(id), 'outline', Outline),
        redis.hgetall(keys.tasks(id)),
      ]);
      if (!outline) throw await missing(id);
      // An object's whole-number keys come out in ascending order.
      return { ...outline, tasks: await decodeTasks(Object.values(tasks)) };
    },
    events: (id, from = 0) => feedEvents({ job: id }, from),
    snapshot: (id) => readField(redis, keys.job(id), 'snapshot', Snapshot),
    unfinished: async () => jobs(await redis.zrange(keys.unfinished, 0, '-1')),
    changesTo: async (patterns, most) => jobs(await changersOf(redis, keys, patterns, most)),
    deeds: async (clusterId, since) =>
      (await redis.zrangebyscore(keys.deeds(clusterId), since, '+inf')).map((text) => decode(Deed, text)),
    ledger: async (clusterId) =>
      sortBy(
        (await redis.hvals(keys.ledger(clusterId))).map((text) => decode(LedgerEntry, text)),
        [entryKey],
      ),
  };
  return { history, jobs, feedEvents };
}

/** The numbers of the newest jobs that wrote to a matching topic. */
async function changersOf(redis: Redis, keys: Keys, patterns: readonly string[], most: number): Promise<string[]> {
  const ids = new Set<string>();
  for (let start = 0; ids.size < most; start += CHANGES_PAGE) {
    const page = await redis.zrevrange(keys.changes, start, start + CHANGES_PAGE - 1);
    for (const [, name = '', id] of page.map((member) => present(/^(.*) (\d+)$/.exec(member) ?? undefined))) {
      if (matchesAny(patterns, name)) ids.add(present(id));
    }
    if (page.length < CHANGES_PAGE) break;
  }
  return [...ids].slice(0, most);
}
