import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { it } from 'vitest';
import { CHECKOUT, expectInstallToScale } from '../real/installing.ts';

/** A repository of its own, so that it holds the files as they are now, whatever the checkout's history. */
async function committed(dir) {
  const repository = join(dir, 'steward.git');
  const git = (...args) => execa('git', ['--git-dir', repository, '--work-tree', CHECKOUT, ...args], { cwd: CHECKOUT });
  await execa('git', ['init', '--bare', repository]);
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '-m', 'Now');
  return `git+${pathToFileURL(repository)}`;
}

it('scales a topic when installed from a git URL', { timeout: 360_000 }, () => expectInstallToScale(committed));
