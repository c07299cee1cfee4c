import { mapValues, pickBy, range, sumBy } from 'es-toolkit';
import { expect, it } from 'vitest';
import { application, byKcat, contentsOf, killAgainAndAgain, stageShrink } from './migration.ts';
import { kafka } from './stage.ts';

const latestOf = (byKey) =>
  pickBy(
    mapValues(contentsOf(byKey), (own) => own.at(-1)),
    (content) => !content.endsWith('NULL'),
  );

it('migrates a compacted topic to a count that is no divisor, from terminals that are killed', async () => {
  const eager = { 'cleanup.policy': 'compact', 'segment.ms': '500', 'min.cleanable.dirty.ratio': '0.01' };
  const { steward } = await stageShrink('state', 4, eager);
  const app = await application('state-app');
  for (const _ of range(12)) await app.write('state', 400);
  const stopWriting = app.keepWriting('state');
  const copied = async () =>
    sumBy(
      await kafka.offsets(
        range(3).map((partition) => ({ topic: 'state-v2', partition })),
        'end',
      ),
      ({ offset }) => Number(offset),
    );

  const commands = [['shrink', 'state', 'partitions=3', 'soak=0', 'throttle=40kB/s', '--yes']];
  const last = await killAgainAndAgain(2, () => steward.start(...(commands.pop() ?? ['resume', '1'])), copied);
  await last.until(() => last.output().includes('Stop every producer'));
  await stopWriting();
  await last.until(() => last.output().includes('Producers may start on state-v2'));
  expect(last.output()).toMatch(/the latest values of \d+ keys agree/);

  const [old, fresh] = await Promise.all(['state', 'state-v2'].map(byKcat));
  expect(Object.keys(latestOf(old)).length).toBeGreaterThan(150);
  expect(latestOf(fresh)).toEqual(latestOf(old));
  for (const own of Object.values(contentsOf(fresh))) {
    const serials = own.map((content) => Number(/serial=(\d+)/.exec(content)[1]));
    expect(serials).toEqual([...new Set(serials)].sort((a, b) => a - b));
  }

  await app.write('state-v2', 200);
  await app.write('state-v2', 200);
  const homes = Object.values(await byKcat('state-v2')).map(
    (own) => new Set(own.map(({ partition }) => partition)).size,
  );
  expect(new Set(homes)).toEqual(new Set([1]));
}, 300_000);
