import { expect, it, onTestFinished } from 'vitest';
import { cluster, eventually, kafka, light, stage } from '../real/stage.ts';

async function restartController(overrides) {
  await cluster.killController();
  await cluster.startController(overrides);
  await eventually(() => kafka.moves());
}

it('explains at plan time that the controller forbids deletion, whatever the brokers say', async () => {
  const { steward } = await stage([light('undeletable', [1])]);
  onTestFinished(() => restartController());
  await restartController({ 'delete.topic.enable': false });
  const { stdout } = await steward.run('delete', 'undeletable', 'accept=recent-writes', '--dry-run');
  expect(stdout).toContain('this cluster does not let anyone delete topics');
});
