import { blocker, type Finding, warning } from '../../domain/findings.ts';
import { flightsOf } from '../../domain/job.ts';
import { moveEnds } from '../../domain/seen.ts';
import { clip, partitionsNamed } from '../../domain/wording.ts';
import type { Task } from '../../steps/plan.ts';
import { canRevert, NO_SAFE_REVERT } from '../../steps/revert.ts';
import { change } from '../command.ts';
import { topics } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { checkClusterRights } from '../planning/checks.ts';
import { taskFor } from '../planning/draft.ts';
import { gatherTopics } from '../reading/facts.ts';

export const abort = change({
  name: 'abort',
  summary: 'cancels moves that no job owns',
  example: 'orders',
  fields: { topics },
  defaults: { canary: 0 },
  ignores: FOR_COPIES,

  async gather(args, terms, { kafka, history }) {
    const [{ seen, rights }, jobs] = await Promise.all([
      gatherTopics(kafka, args.topics, terms),
      history().then((past) => past.unfinished()),
    ]);
    return { seen, rights, jobs: jobs.filter(({ clusterId }) => clusterId === seen.clusterId) };
  },

  plan({ seen, rights, jobs }, args) {
    const findings: Finding[] = [];
    const tasks: Task[] = [];
    for (const topic of seen.focus.filter((name) => seen.moves.has(name))) {
      const owner = jobs.find((job) => flightsOf(job).some((flight) => flight.topic === topic));
      const moves = [...(seen.moves.get(topic)?.values() ?? [])].map((move) => ({
        partition: move.partition,
        ...moveEnds(move),
      }));
      const safe = moves.filter((move) => canRevert({ topic, ...move }, seen));
      const unsafe = `${partitionsNamed(moves.filter((move) => !safe.includes(move)).map(({ partition }) => partition))} will be left moving: ${NO_SAFE_REVERT}.`;

      if (owner)
        findings.push(
          blocker('moving', topic, `job ${owner.id} is moving it. Cancel that job, or skip the topic in it.`),
        );
      else if (safe.length === 0) findings.push(blocker('in-sync', topic, unsafe));
      else if (safe.length < moves.length) findings.push(warning('in-sync', topic, unsafe));
      findings.push(...checkClusterRights(rights, topic, ['alter']));
      tasks.push(taskFor(seen, topic, [{ kind: 'abort', topic, moves: safe }]));
    }
    return {
      title: `Abort the moves of ${clip(args.topics.join(' '), 80)}`,
      notes:
        tasks.length > 0
          ? [
              'Kafka restores the original replicas but not their order, so preferred leaders may change. Throttles stay until you unthrottle.',
            ]
          : [],
      findings,
      unchanged: seen.focus.filter((name) => !seen.moves.has(name)),
      tasks,
    };
  },
});
