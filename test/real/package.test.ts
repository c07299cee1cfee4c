import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { openWorkspace } from '../../sandbox/workspace.ts';
import { cluster, light, stage, untilScaled } from './stage.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

async function packed(dir) {
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', dir], { cwd: CHECKOUT });
  return join(dir, stdout.split('\n').at(-1));
}

/** A repository of its own, so that it holds the files as they are now, whatever the checkout's history. */
async function committed(dir) {
  const repository = join(dir, 'steward.git');
  const git = (...args) => execa('git', ['--git-dir', repository, '--work-tree', CHECKOUT, ...args], { cwd: CHECKOUT });
  await execa('git', ['init', '--bare', repository]);
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '-m', 'Now');
  return `git+${pathToFileURL(repository)}`;
}

it.each([
  ['npm pack', packed],
  ['a git URL', committed],
])('scales a topic when installed from %s, with two variables and no file', { timeout: 360_000 }, async (_, make) => {
  const { redis } = await stage([light('installed', [1, 2])]);
  const folder = openWorkspace('package');
  onTestFinished(() => folder.close());
  const cwd = folder.dir;
  await writeFile(join(cwd, 'package.json'), '{}');
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await make(cwd)], { cwd });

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
});
