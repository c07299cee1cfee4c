import { join } from 'node:path';
import { execa } from 'execa';
import { it } from 'vitest';
import { CHECKOUT, expectInstallToScale } from './installing.ts';

async function packed(dir) {
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', dir], { cwd: CHECKOUT });
  return join(dir, stdout.split('\n').at(-1));
}

it('scales a topic when installed from npm pack, even where no install script may run', () =>
  expectInstallToScale(packed, '--ignore-scripts'));
