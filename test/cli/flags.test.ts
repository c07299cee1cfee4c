import { expect, test } from 'vitest';
import { readArguments } from '../../src/cli/flags.ts';
import { Refusal } from '../../src/domain/errors.ts';

test.each([
  [['-y', 'scale', 'a', '--out=f', 'reason=b c'], { yes: true, out: 'f' }, 'scale a reason="b c"'],
  [['scale', 'a', 'reason=it', "isn't", '--json'], { json: true }, "scale a reason=it isn't"],
  [['scale a replicas=3'], {}, 'scale a replicas=3'],
  [['scale', '--', '-odd'], {}, 'scale -odd'],
  [['scale', 'a', '--help'], { help: true }, 'help scale'],
  [['serve', '-h'], { help: true }, 'help serve'],
  [['delete', 'a', '--version'], { version: true }, 'version'],
])('%j', (args, flags, words) => {
  expect(readArguments(args)).toEqual({ flags, words });
});

test.each([
  ['--dryrun', 'Did you mean --dry-run?'],
  ['--replicas=3', 'written as name=value'],
  ['--constructor', 'There is no flag --constructor'],
  ['—dry-run', 'two hyphens'],
  ['--out', 'argument missing'],
  ['--yes=no', 'does not take an argument'],
])('%s is refused', (arg, words) => {
  const read = () => readArguments(['scale', 'a', 'reason=b', arg]);
  expect(read).toThrow(Refusal);
  expect(read).toThrow(words);
});
