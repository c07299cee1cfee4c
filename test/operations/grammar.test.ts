import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../src/domain/errors.ts';
import { parse } from '../../src/operations/grammar/grammar.ts';
import { joinArguments, tidy } from '../../src/operations/grammar/words.ts';
import { COMMANDS } from '../../src/operations/registry.ts';

const argsOf = (typed) => parse(typed, COMMANDS).args;

function outcome(typed) {
  try {
    const { command, args } = parse(typed, COMMANDS);
    return { name: command.name, args };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    throw error;
  }
}

test.each(COMMANDS)('the example of $name parses', (command) => {
  expect(parse(`${command.name} ${command.example}`, COMMANDS).command).toBe(command);
});

describe('commands as people send them', () => {
  test.each([
    'scale a.b biz-* replicas=3',
    'Scale a.b biz-* Replicas = 3',
    'scale a.b, biz-*, replicas= 3,',
    'scale a.b,biz-*,replicas =3',
    'scale “a.b”,‘biz-*’ replicas="3"',
    'scale a.b,"biz-*" replicas=3',
    'scale `a.b` `biz-*` `replicas=3`',
    '```scale a.b biz-* replicas=3```',
    '\ufeff scale\u00a0a.b\tbiz\u200b\u2011*\r\nreplicas=3\u2060 ',
    'scale replicas=3 a.b biz-*',
    'scale replicas=3, a.b, biz-*',
  ])('%j', (typed) => {
    expect(outcome(typed)).toEqual({ name: 'scale', args: { topics: ['a.b', 'biz-*'], replicas: 3 } });
  });

  test.each([
    ['scale a throttle=50 MB/s batch=ALL', { throttle: 50e6, batch: 20_000 }],
    ['scale throttle = 50 MB/s a', { throttle: 50e6 }],
    ['scale pause=0 a', { pause: 0 }],
    ['scale a replicas=3,partitions=6', { replicas: 3, partitions: 6 }],
    ['scale a exclude=b, c d', { exclude: ['b', 'c', 'd'] }],
    ['scale a exclude="b" c exclude=d', { exclude: ['b', 'c', 'd'] }],
    ['scale a accept=Disk:b*, lagging', { accept: ['disk:b*', 'lagging'] }],
    ['scale a at=2030-01-31 22:00 until=06:00', { at: '2030-01-31 22:00', until: '06:00' }],
    ['scale reason="two words" a', { reason: 'two words' }],
    ['scale a reason=INC-7 batch=2', { reason: 'INC-7', batch: 2 }],
  ])('%s', (typed, args) => {
    expect(argsOf(typed)).toEqual({ topics: ['a'], ...args });
  });

  test.each([
    ['', { name: 'help', args: {} }],
    ['approve #42', { name: 'approve', args: { job: 42 } }],
    ['throttle 42 80 MB/s plan=9f', { name: 'throttle', args: { job: 42, rate: 80e6, plan: '9f' } }],
    ['skip 42 broker 3', { name: 'skip', args: { job: 42, topic: 'broker 3' } }],
  ])('%j', (typed, request) => {
    expect(outcome(typed)).toEqual(request);
  });
});

describe('reasons', () => {
  test.each([
    "it's the brokers' turn",
    "back to the '90s",
    'see "the runbook", then "this".',
    'one, two,three',
    '👩‍💻 on call 🔥',
    'https://example.com/a?b=c&d=e#f',
    'größer, 更大',
    'C:\\logs\\ full',
  ])('%s stays as typed, in quotes or not', (reason) => {
    expect(argsOf(`scale a reason=${reason}`)).toEqual({ topics: ['a'], reason });
    expect(argsOf(joinArguments(['scale', 'a', `reason=${reason}`, 'batch=2']))).toMatchObject({ reason, batch: 2 });
  });

  test.each([
    ['“never throttle=off”', 'never throttle=off'],
    ['‘it’s --batch=9’', "it's --batch=9"],
    ['"a \\"b\\" c"', 'a "b" c'],
  ])('%s is only text', (quoted, reason) => {
    expect(argsOf(`scale a reason=${quoted} exclude=b`)).toEqual({ topics: ['a'], reason, exclude: ['b'] });
  });
});

describe('refusals', () => {
  test.each([
    ['scale a replica=3', 'no option "replica". Did you mean replicas?'],
    ['scale a constructor=1', 'no option "constructor"'],
    ['scale a __proto__=1', '"__proto__=1" is no topic name'],
    ['scale a b/c', '"b/c" is no topic name'],
    ['scale a --replicas 3', 'Write replicas=N, not "--replicas"'],
    ['scale a reason=x —exclude=b', 'Write exclude=<topics>, not "—exclude=b"'],
    ['scale a replicas=three', '"replicas=three": expected a whole number'],
    ['scale a replicas=0', 'the least is 1'],
    ['scale a partitions=1,000', '"partitions=1,000"'],
    ['scale a partitions=20001', 'the limit is 20,000'],
    ['scale a throttle=1,5 MB/s', '"throttle=1,5 MB/s"'],
    ['scale a throttle=50', 'with its unit'],
    ['scale a replicas=2 replicas=3', 'replicas= is given twice'],
    ['scale a at=1h at=2h', 'at= is given twice'],
    ['scale a accept=min-isr', 'can be waived'],
    ['scale a accept=disk:', 'disk:<glob>'],
    ['scale replicas=3', '<topics> is missing'],
    ['approve 42 43', '"43" is one word too many'],
    // Each of these, misread, would change more than was meant.
    ['scale * exclude= replicas = 3', '"exclude=": expected <topics>'],
    ['scale * exclude=a exclude=', 'exclude= is given twice'],
    ['scale exclude=a * replicas=3', '<topics> is missing'],
    ['scale a replicas=3 not b', '"not" is one word too many'],
    ['scale a reason="Black Friday" orders', '"orders" is one word too many. Put the whole reason in quotes.'],
    ['scale a reason=never use throttle=off', '"throttle=off" may be part of the reason'],
    ['scale * reason=x exlude=a', 'Did you mean exclude? Put the whole reason in quotes.'],
    ['scale * reason="x exclude="a"', 'The quote that starts "x'],
    ["scale * reason='90s exclude='a'", "The quote that starts '90s"],
    ['scale * reason="x". exclude="a"', 'The quote that starts "x".'],
  ])('%s', (typed, words) => {
    const { refusal } = outcome(typed);
    expect(refusal).toContain(words);
    expect(refusal).toMatch(new RegExp(`\nForm: ${typed.split(' ')[0]} .*\nExample: `));
  });

  test.each([
    ['scael a', 'no command "scael". Did you mean scale?'],
    ['config a retention=7d', "A setting has Kafka's name"],
    ['constructor', 'no command "constructor"'],
    ['status=1', 'no command "status=1"'],
    ['x'.repeat(4001), 'at most 4,000 characters'],
  ])('of the whole command %#', (typed, words) => {
    expect(outcome(typed).refusal).toContain(words);
  });
});

describe('any text', () => {
  const pieces = [
    ...' ,="\'`\\“’\u00a0\u200b\u200d\ud83d*-',
    ' ',
    'a',
    '3',
    '🔥',
    'MB/s',
    ' reason=',
    ' exclude=',
    ' batch=',
  ];
  const noise = fc.string({ unit: fc.constantFrom(...pieces) });
  const text = fc.oneof(noise, fc.string({ unit: 'binary' }));
  const run = { seed: 1, numRuns: 2000 };

  test('gives a request or a refusal, and the same again once tidied', () => {
    const start = fc.constantFrom('', 'scale ', 'scale a ', 'scale a reason=', 'throttle 1 ', 'skip 1 ');
    const holds = (head, tail) => void expect(outcome(tidy(head + tail))).toEqual(outcome(head + tail));
    fc.assert(fc.property(start, text, holds), run);
  });

  test('is never more than a reason when a shell passes it as one', () => {
    const holds = (reason) => {
      fc.pre(/[^,]$/.test(tidy(reason)));
      const args = argsOf(joinArguments(['scale', '*', `reason=${reason}`, 'exclude=b']));
      expect(args).toEqual({ topics: ['*'], reason: tidy(reason), exclude: ['b'] });
    };
    fc.assert(fc.property(text, holds), run);
  });

  test('is answered quickly at the longest', () => {
    const started = performance.now();
    for (const unit of ['a', ',', ',a', ' a', ' "', " 'a", '\\', ' a =', '1m', '1', ' exclude=a', "a'"]) {
      for (const head of ['scale ', 'scale a pause=', "scale a reason='"]) outcome(head.padEnd(4000, unit));
    }
    expect(performance.now() - started).toBeLessThan(2000);
  });
});
