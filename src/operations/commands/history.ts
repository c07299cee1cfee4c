import { uniqBy } from 'es-toolkit';
import { Refusal, rewording } from '../../domain/errors.ts';
import { eventsOf } from '../../domain/events.ts';
import { approversOf, type Job } from '../../domain/job.ts';
import { matchesAny } from '../../domain/names.ts';
import { type Actor, atTerminal } from '../../domain/policy.ts';
import { parseEarlierTime, showTime } from '../../domain/time.ts';
import { clip } from '../../domain/wording.ts';
import { type Entry, historyView, JOBS_SHOWN, type Search } from '../../views/history.ts';
import { type Looking, look } from '../command.ts';
import { type Field, optional, phrase, topics, word } from '../grammar/fields.ts';
import { type History } from '../ports.ts';

const JOBS_AT_ONCE = 100;

const person: Field<Actor> = {
  form: '<person>',
  help: 'only what this person asked for or approved: a Slack member id, or cli:<user>',
  takes: 'one',
  parse(text) {
    if (/^cli:./i.test(text)) return `cli:${text.slice(4)}`;
    // Capitals tell an id from a name such as wendy; so does a digit.
    const id = /^<@(\w+)(?:\|[^>]*)?>$/.exec(text)?.[1] ?? /^@?([UW][A-Z\d]+|[uw]\d[a-z\d]+)$/.exec(text)?.[1];
    if (id !== undefined) return id.toUpperCase();
    throw new Refusal(
      "expected a Slack member id, such as U012AB3CD (Copy member ID, in a person's profile), or cli:<user>",
    );
  },
};

export const history = look({
  name: 'history',
  summary: 'shows who changed topics, when and why, and who approved',
  example: 'biz-orders since=7d',
  fields: {
    topics: optional(topics),
    since: optional(phrase('<time>', 'only changes from this time or age on, such as 2026-01-31 22:00 or 7d')),
    until: optional(phrase('<time>', 'only changes up to this time or age')),
    by: optional(person),
    cluster: optional(word('<name>', 'only changes to this cluster')),
  },
  async report({ topics: patterns = ['*'], by, ...args }, looking) {
    const { zone, cluster } = await placeOf(looking, args.cluster !== undefined);
    const [since, until] = (['since', 'until'] as const).map((key) => readTime(key, args[key], zone, looking.now));
    if (since !== undefined && until !== undefined && since > until) {
      throw new Refusal(`since= is ${showTime(since, zone)}, which is after until=, ${showTime(until, zone)}.`);
    }
    const search = { patterns, since, until, by, cluster, zone };
    // A terminal can export all of it.
    const most = atTerminal(looking.actor) ? Infinity : JOBS_SHOWN + 1;
    const past = await looking.history();
    const [finished, migrating] = await Promise.all([find(past, search, most), shrinksUnderWay(past, search)]);
    const entries = uniqBy([...finished, ...migrating], ({ job }) => job.id);
    return historyView(
      search,
      entries.toSorted((a, b) => b.job.id - a.job.id),
    );
  },
});

/** The history needs no cluster, and no Kafka: its id only finds the jobs that ran under another name. */
async function placeOf(looking: Looking, named: boolean): Promise<Pick<Search, 'zone' | 'cluster'>> {
  const chosen = await looking.cluster().catch((error: unknown) => {
    if (named || !(error instanceof Refusal)) throw error;
    return undefined;
  });
  if (!chosen || !named) return { zone: chosen?.policy.zone ?? 'UTC' };
  const layout = await chosen.kafka.layout([]).catch(() => undefined);
  return { zone: chosen.policy.zone, cluster: { name: chosen.policy.name, id: layout?.clusterId } };
}

function readTime(key: string, text: string | undefined, zone: string, now: number): number | undefined {
  if (text === undefined) return undefined;
  return rewording(
    () => parseEarlierTime(text, zone, now),
    (why) => `Cannot use "${key}=${clip(text, 60)}": ${why}.`,
  );
}

/** Newest first. It reads further back only while too few jobs match. */
async function find(past: History, search: Search, most: number): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let reach = most, oldest = Infinity; ; reach *= 10) {
    const jobs = await past.changesTo(search.patterns, reach);
    const unread = jobs.filter((job) => job.id < oldest && mayMatch(job, search));
    while (unread.length > 0 && entries.length < most) {
      const some = unread.splice(0, Math.min(JOBS_AT_ONCE, most));
      const read = await Promise.all(some.map((job) => entryOf(past, job, search)));
      entries.push(...read.filter(({ changes }) => changes.length > 0));
    }
    if (entries.length >= most || jobs.length < reach) return entries.slice(0, most);
    oldest = jobs.at(-1)?.id ?? 0;
  }
}

/** A shrink makes its changes days before it ends. */
async function shrinksUnderWay(past: History, search: Search): Promise<Entry[]> {
  return (await past.unfinished())
    .filter((job) => job.startedAt !== undefined && mayMatch(job, search))
    .filter((job) => migrates(job, search.patterns))
    .map((job) => ({ job, changes: [] }));
}

const migrates = ({ migration }: Job, patterns: readonly string[]) =>
  Object.values(migration ?? {}).some((name) => matchesAny(patterns, name));

function mayMatch(job: Job, { since = 0, until = Infinity, by, cluster }: Search): boolean {
  return (
    job.askedAt <= until &&
    (job.endedAt ?? Infinity) >= since &&
    (by === undefined || [job.requester, ...approversOf(job)].includes(by)) &&
    (!cluster || job.cluster === cluster.name || job.clusterId === cluster.id)
  );
}

async function entryOf(past: History, job: Job, { patterns, since = 0, until = Infinity }: Search): Promise<Entry> {
  const changes = eventsOf(await past.events(job.id), 'finished').filter(
    ({ name, stepsStarted, at }) =>
      stepsStarted > 0 && at >= since && at <= until && (matchesAny(patterns, name) || migrates(job, patterns)),
  );
  return { job, changes };
}
