import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { execa } from 'execa';
import { afterAll, describe, expect, it } from 'vitest';
import { PROGRAM } from '../../sandbox/steward.ts';

const dir = mkdtempSync(join(tmpdir(), 'steward-from-'));
afterAll(() => rmSync(dir, { recursive: true }));

const partitions = range(12).map((partition) => ({
  topic: 'biz-1',
  partition,
  replicas: [1 + (partition % 3), 1 + ((partition + 1) % 3)],
}));
const sized = partitions.map((entry) => ({ ...entry, bytes: 1e9 }));
const brokers = range(1, 7).map((id) => ({ id, rack: 'abc'[(id - 1) % 3] }));

/** With no cluster configured, and a Redis address that is not one. */
function steward(content, ...args) {
  writeFileSync(join(dir, 'my cluster.json'), typeof content === 'string' ? content : JSON.stringify(content));
  return execa(process.execPath, [PROGRAM, ...args, '--from', 'my cluster.json'], {
    cwd: dir,
    env: {},
    extendEnv: false,
    reject: false,
  });
}

describe('--from', () => {
  it('says what adding brokers would cost, and which checks it could not run', async () => {
    const { stdout, exitCode } = await steward(
      { version: 1, brokers, partitions: sized },
      'rebalance',
      '--out',
      'moves.json',
    );
    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringMatching(/Copies 12 replicas \(12 GB\), the least possible.*these checks were not run/s),
    ]);
    expect(Object.keys(JSON.parse(readFileSync(join(dir, 'moves.json'), 'utf8')).partitions[0])).toEqual([
      'topic',
      'partition',
      'replicas',
    ]);
  });

  it("reads Apache's own format, with a byte order mark, and takes its brokers from the replicas", async () => {
    const { stdout } = await steward(
      `\uFEFF${JSON.stringify({ version: 1, partitions })}`,
      'scale',
      'biz-*',
      'replicas=3',
      '--json',
    );
    expect(JSON.parse(stdout).brokers.map(({ id, after }) => [id, after.replicas])).toEqual([
      [1, 12],
      [2, 12],
      [3, 12],
    ]);
  });

  it('takes a broker that only replicas name to be down', async () => {
    const { stdout } = await steward({ brokers: brokers.slice(1), partitions: sized }, 'drain', '1');
    expect(stdout).toMatch(/Copies 8 GB, the least possible.*Broker 1 is down/s);
  });

  it('applies a file whose name has spaces', async () => {
    writeFileSync(
      join(dir, 'to do=1, now.json'),
      JSON.stringify({ partitions: [{ ...partitions[0], replicas: [1, 5] }] }),
    );
    expect((await steward({ brokers, partitions: sized }, 'apply', 'to do=1, now.json')).stdout).toContain(
      'Copies 1 GB',
    );
  });

  it('refuses part of a topic, and a file past the limit', async () => {
    expect(await steward({ partitions: partitions.slice(1) }, 'rebalance')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('lacks partition 0 of biz-1'),
    });
    writeFileSync(join(dir, 'huge.json'), '');
    truncateSync(join(dir, 'huge.json'), 300e6);
    expect(await steward({ partitions }, 'apply', 'huge.json')).toMatchObject({
      exitCode: 2,
      stderr: 'huge.json has 300 MB, and the limit is 256 MB.',
    });
  });
});
