import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { openWorkspace } from '../../sandbox/workspace.ts';
import { cluster, light, stage, untilScaled } from './stage.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** Installs what `make` leaves in a folder, and scales a topic with two variables and no file. */
export async function expectInstallToScale(make, ...flags) {
  const { redis } = await stage([light('installed', [1, 2])]);
  const folder = openWorkspace('package');
  onTestFinished(() => folder.close());
  const cwd = folder.dir;
  await writeFile(join(cwd, 'package.json'), '{}');
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...flags, await make(cwd)], { cwd });

  const env = { PATH: process.env.PATH, KAFKA_BROKERS: cluster.bootstrap[0], REDIS_URL: redis.url };
  const steward = execa({ cwd, env, extendEnv: false, stdin: 'ignore' });
  const { stdout } = await steward(join(cwd, 'node_modules/.bin/steward'), [
    'scale',
    'installed',
    'replicas=3',
    '--yes',
  ]);
  expect(stdout).toContain('Changed: installed');
  await untilScaled(3, 'installed');
}
