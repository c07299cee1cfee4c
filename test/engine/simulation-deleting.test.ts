import { range, sum } from 'es-toolkit';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Refusal, Unreachable } from '../../src/domain/errors.ts';
import { hasEnded } from '../../src/domain/job.ts';
import { APPROVER, Crash, createWorld, HOUR, MINUTE, REQUESTER, ring, SECOND, topic } from './world.ts';

// `npm run soak` widens these.
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SEEDS ?? 12);

const TOPICS = ['a', 'b', 'c'];
const GRACE_MS = 30 * SECOND;

/** Deletions, purges and cuts in retention among writers, readers, clicks and crashes. Returns how many writes it judged. */
async function simulate(seed) {
  const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1000 });
  const pick = (choices) => choices[draws.pop() % choices.length];
  const world = await createWorld({ staleMs: pick([0, 20, 300]), policy: { brokerGraceMs: 2 * MINUTE } });
  const { cluster, store } = world;
  function create(name) {
    cluster.deleteTopic(name);
    cluster.createTopic(topic(name, ring(2, 2), 0));
    for (const partition of [0, 1]) cluster.produce(name, partition, 10, { time: cluster.now - 1000 * HOUR });
    cluster.advance(SECOND);
  }
  for (const name of TOPICS) create(name);

  // The judge keeps its own books of what each plan saw and what people said, rather than trust the job's record.
  const books = new Map();
  const stateOf = ({ name, id, partitions }) => ({
    id,
    ends: partitions.map(cluster.endOf),
    groups: [...cluster.groups.keys()].filter((group) => group.startsWith(name)),
  });
  /** Whether a new retention reaches any record. If not, a new reader loses nothing by it. */
  const expiresAny = (name, { settings }) =>
    cluster.topics.get(name).partitions.some((state) =>
      state.log.batches.some(({ time }, at) => {
        const end = state.log.batches[at + 1]?.offset ?? cluster.endOf(state);
        return end > state.log.start && time <= cluster.now - Number(settings['retention.ms']);
      }),
    );
  const say = (words, actor = APPROVER) =>
    world.ask(words, actor).catch((error) => {
      if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
    });

  const broken = [];
  let judged = 0;
  let crashIn = Infinity;
  async function judge(call, item) {
    const name = item.topic ?? item.resource.name;
    const today = cluster.topics.get(name) && stateOf(cluster.topics.get(name));
    if (!today || (call === 'deleteTopic' && item.id !== today.id)) return;
    const allows = ({ id, work }) => {
      const { writes, saw, confirmedAt, halted, skips } = books.get(id);
      const then = saw.get(name);
      return (
        writes === call &&
        work.runs.some((run) => run.name === name) &&
        cluster.now >= confirmedAt + GRACE_MS &&
        !halted &&
        !skips.includes(name) &&
        then.id === today.id &&
        (call !== 'deleteTopic' || sum(then.ends) === sum(today.ends)) &&
        (call !== 'truncate' || Number(item.offset) <= then.ends[item.partition]) &&
        (today.groups.every((group) => then.groups.includes(group)) ||
          (call === 'configure' && !expiresAny(name, item)))
      );
    };
    judged++;
    if (!(await store.open('model')).some(allows)) broken.push(`${call} ${JSON.stringify(item)}`);
  }
  world.beforeWrite = async (call, items) => {
    if (['deleteTopic', 'truncate', 'configure'].includes(call)) for (const item of items) await judge(call, item);
  };
  world.afterWrite = () => {
    if (--crashIn === 0) throw new Crash();
  };

  async function propose() {
    const [writes, words] = pick([
      ['deleteTopic', 'delete % accept=recent-writes,emptied,unread'],
      ['truncate', `purge % before=${pick(['all', '7d', '5'])} accept=unread`],
      ['configure', `config % retention.ms=${3_600_000 - books.size} accept=unread`],
    ]);
    const options = pick(['', '', 'batch=1 canary=1', 'at=20s', 'until=40s']);
    const { job } = (await say(`${words.replace('%', pick(['*', ...TOPICS]))} grace=30s ${options}`, REQUESTER)) ?? {};
    if (!job) return;
    const saw = new Map([...cluster.topics.values()].map((known) => [known.name, stateOf(known)]));
    books.set(job.id, { writes, saw, confirmedAt: Infinity, skips: [] });
    const confirm = pick([job.confirm, job.confirm, job.confirm, 'a:1']);
    await say(`approve ${job.id} confirm=${confirm}`);
    if (confirm === job.confirm) books.get(job.id).confirmedAt = cluster.now;
  }
  async function steer() {
    const [id, name] = [books.size - pick([0, 0, 1]), pick(TOPICS)];
    const verb = pick(['pause', 'resume', 'resume', 'cancel', 'skip']);
    if (!(await say(`${verb} ${id} ${verb === 'skip' ? name : ''}`))) return;
    if (verb === 'skip') books.get(id).skips.push(name);
    else books.get(id).halted = verb !== 'resume';
  }
  const onTopic = (act) => () => {
    const name = pick(TOPICS);
    return cluster.topics.has(name) ? act(name) : create(name);
  };
  const happenings = [
    propose,
    propose,
    propose,
    steer,
    steer,
    onTopic((name) => cluster.produce(name, pick([0, 1]), 1, { time: pick([0, cluster.now]) })),
    onTopic((name) =>
      cluster.groups.set(`${name}${cluster.now}`, { committed: [{ topic: name, partition: 0, offset: '0' }] }),
    ),
    () => create(pick(TOPICS)),
    () => (crashIn = pick(range(1, 6))),
    () => cluster.advance(MINUTE),
  ];
  for (let left = 30; left > 0; left--) {
    await pick(happenings)();
    for (const [id, { committed }] of cluster.groups) if (committed.length === 0) cluster.groups.delete(id);
    await world.runFor(pick([50, 3 * SECOND, 15 * SECOND, 29 * SECOND]));
  }
  for (const [id, book] of books) if (await say(`resume ${id}`)) book.halted = false;
  await world.runUntil(async () => (await store.open('model')).every(hasEnded), 10 * MINUTE);
  world.close();
  expect(broken, `seed ${seed}`).toEqual([]);
  return judged;
}

it('deletes nothing unconfirmed, early, halted, or that its plan did not see', {
  timeout: SEEDS * 60_000,
}, async () => {
  let judged = 0;
  for (const seed of range(FIRST_SEED, FIRST_SEED + SEEDS)) judged += await simulate(seed);
  expect(judged).toBeGreaterThan(SEEDS);
});
