import { expect, test } from 'vitest';
import { createLog } from '../src/log.ts';

function logged(secrets, fields, message) {
  let text = '';
  createLog('info', secrets, { write: (line) => (text += line) })
    .child({ job: 1 })
    .error(fields, message);
  expect(text).toMatch(/^.*\n$/);
  return JSON.parse(text);
}

test.each(['hunter2', '1', '0', 'e', '"', '\\', ',', '.*', 'p@ss/w ord', 'a"b\nc', 'ü🔥'])('hides %j', (secret) => {
  const fields = { partition: 10, deep: [{ url: `<${encodeURIComponent(secret)}>` }], err: new Error(secret) };
  const entry = logged([secret], fields, `<${secret}|${JSON.stringify(secret).slice(1, -1)}>`);
  expect(entry).toMatchObject({
    level: 'error',
    job: 1,
    partition: 10,
    deep: [{ url: '<[secret]>' }],
    err: { message: '[secret]' },
    msg: '<[secret]|[secret]>',
  });
  expect(Date.parse(entry.time)).toBeGreaterThan(0);
});

test('hides all of a secret that starts with another', () => {
  expect(logged(['abc', 'abcdef'], {}, 'abcdef').msg).toBe('[secret]');
});

test('keeps only the words of an error', () => {
  const err = Object.assign(new Error('no'), { name: 'Refusal', command: { args: ['AUTH', 'hunter2'] } });
  expect(logged([], { err }, 'failed').err).toEqual({ type: 'Refusal', message: 'no' });
});
