import { topicsIn } from '../../domain/cluster.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { eventsOf } from '../../domain/events.ts';
import { blocker, warning } from '../../domain/findings.ts';
import { hasEnded } from '../../domain/job.ts';
import { namesOf } from '../../domain/names.ts';
import type { Seen } from '../../domain/seen.ts';
import { isThrottling } from '../../steps/configure.ts';
import { needsMoves, type Task, whyIrreversible } from '../../steps/plan.ts';
import { change, type Sources, type Terms } from '../command.ts';
import { grace, job } from '../grammar/fields.ts';
import type { Draft } from '../planning/draft.ts';
import { gatherGroup, planGroupMoves } from '../planning/group-moves.ts';
import { gatherSettings, planSettings } from '../planning/setting-changes.ts';
import { planMovesBack } from '../planning/undo-moves.ts';
import { gatherFacts, type MoveFacts } from '../reading/facts.ts';
import { checkExclusions, isWanted } from '../reading/select.ts';

export const undo = change({
  name: 'undo',
  summary: 'plans the way back to how things were before a job',
  example: '42',
  fields: { job, grace },

  async gather(args, terms, sources) {
    const { kafka, history } = sources;
    const past = await history();
    const [job, plan, events] = await Promise.all([past.job(args.job), past.plan(args.job), past.events(args.job)]);
    if (!hasEnded(job)) throw new Refusal(`Job ${job.id} has not ended. Cancel it first, or let it finish.`);
    const started = eventsOf(events, 'finished')
      .filter(({ stepsStarted }) => stepsStarted > 0)
      .map(({ task, stepsStarted }) => {
        const whole = present(plan.tasks[task]);
        return { ...whole, steps: whole.steps.slice(0, stepsStarted) };
      });
    if (started.length === 0) throw new Refusal(`Job ${job.id} changed nothing, so there is nothing to undo.`);
    const lasting = whyIrreversible(started.flatMap(({ steps }) => steps));
    if (job.final) {
      throw new Refusal(
        `Job ${job.id} cannot be undone. ${lasting.join(' ')} In a terminal, steward snapshot job=${job.id} shows what it found.`,
      );
    }
    checkExclusions(namesOf(plan.tasks), terms);

    const wanted = started.filter(({ name }) => isWanted(name, terms));
    const topics = wanted.flatMap((task) => namesOf(task.topics));
    const facts = await gatherFacts(kafka, {
      focus: () => topics,
      everySetting: true,
      movesOptional: !needsMoves(started),
    });
    const { seen } = facts;
    const gone = wanted.filter((task) => !isStillThere(seen, task));
    const tasks = wanted.filter((task) => isStillThere(seen, task));
    return { seen, job, lasting, gone, wayBack: await gatherWayBack(facts, tasks, terms, sources) };
  },

  plan({ job, lasting, gone, wayBack }) {
    const planned = wayBack();
    return {
      ...planned,
      title: `Undo job ${job.id}: ${job.title}`,
      findings: [
        ...gone.map(({ name }) => blocker('gone', name, 'the topic that the job changed has since been deleted.')),
        ...planned.findings,
        ...lasting.map((why) => warning('lasting', undefined, `Not everything can come back. ${why}`)),
      ],
    };
  },
});

const isStillThere = (seen: Seen, task: Task) => task.topics.every(({ name, id }) => seen.topics.get(name)?.id === id);

/** The way back is planned as the change itself would be, so it has the same checks: it too may delete data. */
async function gatherWayBack(
  facts: MoveFacts,
  tasks: readonly Task[],
  terms: Terms,
  sources: Sources,
): Promise<() => Omit<Draft, 'title'>> {
  const steps = tasks.flatMap((task) => task.steps);
  const groupMoves = steps.filter((step) => step.kind === 'setOffsets');
  if (groupMoves[0]) {
    const found = await gatherGroup(sources, facts, groupMoves[0].group, topicsIn(groupMoves));
    const back = groupMoves.map(({ topic, offsets }) => ({
      topic,
      offsets: offsets.map(({ partition, from }) => ({ partition, to: from })),
    }));
    return () => planGroupMoves(found, back, terms.now);
  }
  const edits = steps.filter((step) => step.kind === 'configure').filter((step) => !isThrottling(step));
  if (edits.length > 0) {
    const wanted = new Map(edits.map(({ resource, from }) => [resource.name, from]));
    const found = await gatherSettings(sources.kafka, facts, wanted, terms.now);
    return () => planSettings(found, terms);
  }
  return () => planMovesBack(facts, tasks, terms);
}
