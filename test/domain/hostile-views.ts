import fc from 'fast-check';

const pieces = [
  ...[
    '<!channel>',
    '<@UVICTIM>',
    '<!subteam^S1>',
    '@here',
    '<https://a.io|b>',
    'https://a.io',
    'a.com',
    '-.io',
    '&lt;',
  ],
  ...['\x1b[2J', '\x1b]0;title\x07', '\x9b1m', '\r', '\b', '\u202e', '\u2028', '\n', '🔥', ...' *_`<>&.:a'],
];
const short = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 });
const long = fc.tuple(short, fc.constantFrom(20, 300, 3000)).map(([text, times]) => text.repeat(times));
const text = fc.oneof({ arbitrary: short, weight: 6 }, long);

const actor = fc.constantFrom('UREQUESTER', 'cli:<!here>\x1b[2J', '', 'not an id');
const span = fc.oneof(
  text,
  ...['strong', 'code', 'command'].map((kind) => fc.record({ [kind]: text })),
  fc.record({ actor }),
);
const part = fc.oneof(
  fc.record({ line: fc.array(span, { maxLength: 4 }) }),
  fc.record({ table: fc.array(fc.array(text, { maxLength: 3 }), { maxLength: 4 }) }),
);
const actions = fc.array(fc.record({ label: text, words: text }), { maxLength: 30, size: 'max' });

export const hostileViews = fc.record(
  { title: text, parts: fc.array(part), actions, footer: text },
  { requiredKeys: ['parts'] },
);
