import { Refusal } from '../../domain/errors.ts';
import { snapshotOf } from '../../domain/snapshot.ts';
import { look } from '../command.ts';
import { cluster, jobNumber, optional, topics } from '../grammar/fields.ts';
import { observe } from '../reading/observe.ts';
import { selectTopics } from '../reading/select.ts';

export const snapshot = look({
  name: 'snapshot',
  summary: "prints today's layout, or the one that a job found, as JSON that Apache's tool can restore",
  example: 'job=42',
  fields: { topics: optional(topics), job: optional(jobNumber), cluster },
  terminalOnly: true,
  async report({ topics: patterns, job }, looking) {
    if (job === undefined) {
      const { kafka, policy } = await looking.cluster();
      const seen = await observe(kafka, {
        focus: patterns && ((layout) => selectTopics(patterns, layout.topics.keys(), { policy })),
        everySetting: true,
      });
      return { parts: [], data: snapshotOf(seen, seen.focus, [], looking.now) };
    }
    if (patterns) throw new Refusal('Give topics or job=, not both.');
    const past = await looking.history();
    const [, data] = await Promise.all([past.job(job), past.snapshot(job)]);
    if (!data) throw new Refusal(`Job ${job} never started, so it has no snapshot.`);
    return { parts: [], data };
  },
});
