import { expect, it } from 'vitest';
import { KAFKA_VERSION } from '../../sandbox/kafka/jars.ts';
import { kafka, killBroker, light, movesOf, partitionsOf, replicasOf, soon, stage } from '../real/stage.ts';

/** Whether Kafka itself ends a move that keeps a dead replica. */
const ENDS = {
  '3.5.1': { raise: true, lower: true },
  '3.9.2': { raise: false, lower: false },
  '4.4.0': { raise: true, lower: false },
}[KAFKA_VERSION];

it('starts no move that keeps a dead replica, whatever this version would do with it', async () => {
  const { steward } = await stage([light('raise', [1, 6]), light('lower', [1, 2, 6]), light('drained', [2, 6])]);
  await killBroker(6);
  await soon(async () => (await partitionsOf('lower'))[0].isr).not.toContain(6);

  const raising = await steward.run('scale', 'raise', 'replicas=3', '--yes');
  expect(raising).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('broker 6, which is down') });
  expect(await steward.run('scale', 'drained', 'replicas=1', '--yes')).toMatchObject({ exitCode: 0 });
  expect(await replicasOf('drained')).toEqual([[2]]);

  const moves = [
    { topic: 'raise', partition: 0, replicas: [1, 6, 2] },
    { topic: 'lower', partition: 0, replicas: [1, 6] },
  ];
  expect(await kafka.reassign(moves)).toEqual([]);
  // The change that takes the new replica into the in-sync set also ends the move, if anything does.
  await soon(async () => (await partitionsOf('raise'))[0].isr).toContain(2);
  const hasEnded = async (topic) => (await movesOf(topic)).length === 0;
  expect({ raise: await hasEnded('raise'), lower: await hasEnded('lower') }).toEqual(ENDS);
});
