import { clip } from '../../domain/wording.ts';
import { evenLeaders } from '../../placement/leaders.ts';
import { isOffline } from '../../steps/move-checks.ts';
import { change } from '../command.ts';
import { optional, topics, urgent } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { untouched } from '../planning/draft.ts';
import { planMoves } from '../planning/moves.ts';
import { placeWith, surveyOf } from '../planning/survey.ts';
import { gatherTopics } from '../reading/facts.ts';

export const elect = change({
  name: 'elect',
  summary: 'evens out preferred leaders and elects them; copies nothing',
  example: 'biz-*',
  fields: { topics: optional(topics), urgent },
  ignores: FOR_COPIES,

  gather: (args, terms, { kafka }) => gatherTopics(kafka, args.topics ?? ['*'], terms),

  plan(facts, args, terms) {
    const { seen } = facts;
    const survey = surveyOf(seen, terms.pacing.maxDisk);
    const moving = seen.focus.flatMap((topic) => checkNotMoving(seen, topic));
    const planned = planMoves(facts, survey, terms, seen.focus, moving, (chosen) =>
      placeWith(
        survey,
        chosen,
        ({ topic, partition }) => isOffline(seen, { topic, partition }),
        (fixed, movable) => evenLeaders(survey.sites, fixed, movable),
      ).map((placed) => ({ ...placed, unseat: () => true })),
    );
    const title = `Elect even leaders for ${args.topics ? clip(args.topics.join(' '), 80) : 'the cluster'}`;
    return { ...planned, title, unchanged: untouched(seen.focus, planned) };
  },
});
