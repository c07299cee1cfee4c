import { range } from 'es-toolkit';
import { describe, expect, it } from 'vitest';
import { createWorld, MB, ring } from './world.ts';

const OPERATOR = 'cli:operator';
const entry = (topic, partition, replicas, more = {}) => ({ topic, partition, replicas, ...more });
const file = (...partitions) => JSON.stringify({ version: 1, partitions });
const CLEAN = [entry('t', 0, [4, 2]), entry('t', 2, [3, 4, 5])];

async function worldWith(text) {
  const world = await createWorld({
    topics: ['t', 'u'].map((name) => ({ name, assignment: ring(3, 2), bytes: 30 * MB })),
  });
  world.files['moves.json'] = text;
  return world;
}
const planOf = async (text) => (await worldWith(text)).plan('apply moves.json', OPERATOR);

describe('apply', () => {
  it('does not pass over racks in silence where a broker has none', async () => {
    const world = await worldWith(file(...CLEAN, entry('u', 0, [1, 2])));
    world.cluster.brokers.get(6).rack = undefined;
    expect((await world.plan('apply moves.json', OPERATOR)).blocked).toEqual(['t racks']);
    expect((await world.plan('apply moves.json accept=racks', OPERATOR)).names).toEqual(['t']);
  });

  it('names every blocked topic, since a terminal has no file for the rest', async () => {
    const gone = range(9).map((n) => entry(`elsewhere-${n}`, 0, [1]));
    const { text } = await planOf(file(...gone, entry('t', 7, [1]), entry('u', 9, [1])));
    for (const { topic } of gone) expect(text).toContain(topic);
    expect(text).toMatch(/partition 7.*partition 9/s);
  });

  it('runs a file, with an election for a changed leader, and only from a terminal', async () => {
    const world = await worldWith(file(...CLEAN));
    await expect(world.ask('apply moves.json')).rejects.toThrow('only in a terminal');
    await world.ask('apply moves.json', OPERATOR);
    await world.ask('approve 1', OPERATOR);
    await world.finish();
    expect(world.cluster.replicas('t')).toEqual([
      [4, 2],
      [2, 3],
      [3, 4, 5],
    ]);
    expect(world.cluster.topics.get('t').partitions[0].leader).toBe(4);
  });

  it.each(
    Object.entries({
      'in another order': file(...CLEAN.toReversed()),
      'with log_dirs of any': file(...CLEAN.map((item) => ({ ...item, log_dirs: item.replicas.map(() => 'any') }))),
      "with each broker's only directory": file(
        ...CLEAN.map((item) => ({ ...item, log_dirs: item.replicas.map(() => '/data') })),
      ),
      'with an entry repeated': file(...CLEAN, CLEAN[0]),
      'with partitions that stay': file(...CLEAN, entry('t', 1, [2, 3])),
      'with no version, other keys and Windows line ends': JSON.stringify(
        { note: 'x', partitions: CLEAN },
        null,
        2,
      ).replaceAll('\n', '\r\n'),
    }),
  )('gives the same plan for the file %s', async (_, text) => {
    expect((await planOf(text)).tasks).toEqual((await planOf(file(...CLEAN))).tasks);
  });

  it.each([
    [file(entry('t', 0, [1, 2], { log_dirs: ['any', '/mnt/b'] })), 'puts partition 0 of t in /mnt/b'],
    [file(entry('t', 0, [1, 1])), 'names a broker twice'],
    [file(entry('t', 0, [1]), entry('t', 0, [2])), 'is there twice, with different replicas'],
    [file(entry('t', 0, [])), 'At partitions[0].replicas'],
    [file(entry('t*', 0, [1])), 'is not of a valid topic name'],
    ['{"version":1,"topics":[{"topic":"t"}]}', 'At partitions'],
    ['{"partitions":[],}', 'is not JSON'],
    [
      `Current partition replica assignment\n${file()}\n\nProposed partition reassignment configuration\n${file()}`,
      'Keep only the JSON under',
    ],
  ])('refuses %s', async (text, reason) => {
    await expect(planOf(text)).rejects.toThrow(reason);
  });

  it.each([
    [entry('tt', 0, [1]), 'tt gone'],
    [entry('t', 3, [1]), 't gone'],
    [entry('t', 0, [1, 9]), 't broker-down'],
  ])('blocks only the topic of %j', async (wrong, blocked) => {
    expect(await planOf(file(wrong, entry('u', 0, [1, 3])))).toMatchObject({ blocked: [blocked], names: ['u'] });
  });

  it('makes the same checks as any other change', async () => {
    const world = await worldWith(file(entry('t', 0, [1]), entry('u', 0, [1, 4])));
    world.cluster.topics.get('t').settings['min.insync.replicas'] = '2';
    const plan = await world.plan('apply moves.json', OPERATOR);
    expect([plan.blocked, plan.text]).toEqual([
      ['t min-isr'],
      expect.stringContaining('Losing that rack takes some of them offline'),
    ]);
  });
});
