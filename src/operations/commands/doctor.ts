import { type Diagnosis, fault, type Probe } from '../../domain/diagnosis.ts';
import { isExpected } from '../../domain/errors.ts';
import { line } from '../../domain/view.ts';
import { count } from '../../domain/wording.ts';
import { look } from '../command.ts';

const LABELS = { ok: 'OK', warning: 'Warning', fault: 'Fault' };

export const doctor = look({
  name: 'doctor',
  summary: 'checks the configuration, Redis, each cluster and Slack, and says how to fix each fault',
  example: '',
  fields: {},
  async report(_args, { probes }) {
    const found = (await Promise.all((await probes()).map(run))).flat();
    const total = (level: Diagnosis['level']) => found.filter((any) => any.level === level).length;
    return {
      title: `Doctor: ${count(total('fault'), 'fault')}, ${count(total('warning'), 'warning')}`,
      parts: found.flatMap(({ subject, level, text }, at) => [
        ...(subject === found[at - 1]?.subject ? [] : [line({ strong: subject })]),
        line('  ', level === 'ok' ? LABELS.ok : { strong: LABELS[level] }, ` ${text}`),
      ]),
      failed: total('fault') > 0,
      data: found,
    };
  },
});

async function run(probe: Probe): Promise<Diagnosis[]> {
  const results = await probe.run().catch((error: unknown) => {
    if (isExpected(error)) return [fault(error.message)];
    throw error;
  });
  return results.map((result) => ({ subject: probe.subject, ...result }));
}
