import { range } from 'es-toolkit';
import { expect, it } from 'vitest';
import { forwardingStage, lines, writeLines } from '../real/forwarding.ts';
import { cluster } from '../real/stage.ts';

const migration = await forwardingStage();

it('copies each record once while brokers are killed in turn', async (test) => {
  const { old, job, ticking, expectCopied } = await migration(test, { from: 6, to: 4, partitioner: 'crc32' });
  test.onTestFinished(() => Promise.all(cluster.brokerIds.map(cluster.startBroker)));
  await writeLines(old, lines(60_000, '', 200), '-X', 'batch.num.messages=50', '-X', 'enable.idempotence=true');
  job.throttle = 500_000;
  for (const broker of range(1, 4)) {
    await ticking((lanes) =>
      expect(lanes.reduce((sum, { records }) => sum + records, 0)).toBeGreaterThan(broker * 10_000),
    );
    let back = false;
    const restart = cluster.killBroker(broker).then(async () => {
      await cluster.startBroker(broker);
      back = true;
    });
    await Promise.all([restart, ticking(() => expect(back).toBe(true))]);
  }
  job.throttle = null;
  await expectCopied(60_000);
});
