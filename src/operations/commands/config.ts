import { type Finding, warning } from '../../domain/findings.ts';
import { didYouMean } from '../../domain/names.ts';
import { type Seen, topicSettings } from '../../domain/seen.ts';
import type { Values } from '../../domain/settings.ts';
import { clip, list } from '../../domain/wording.ts';
import { change } from '../command.ts';
import { grace, topics } from '../grammar/fields.ts';
import { FOR_COPIES } from '../grammar/options.ts';
import { settings } from '../grammar/setting-field.ts';
import { gatherSettings, planSettings } from '../planning/setting-changes.ts';
import { gatherTopics } from '../reading/facts.ts';
import { protectedLeftOut } from '../reading/select.ts';

export const config = change({
  name: 'config',
  summary: 'edits settings, and leaves every other one alone',
  example: 'orders retention.ms=14d',
  fields: { topics, settings, grace },
  ignores: FOR_COPIES,

  async gather(args, terms, { kafka }) {
    const facts = await gatherTopics(kafka, args.topics, terms, { everySetting: true, movesOptional: true });
    return gatherSettings(kafka, facts, new Map(facts.seen.focus.map((topic) => [topic, args.settings])), terms.now);
  },

  plan(facts, args, terms) {
    const planned = planSettings(facts, terms);
    return {
      ...planned,
      title: `Set ${list(Object.keys(args.settings), 2)} on ${clip(args.topics.join(' '), 50)}`,
      findings: [
        ...planned.findings,
        ...facts.topics.flatMap((topic) => misspellings(facts.seen, topic, args.settings)),
        ...protectedLeftOut(args.topics, facts.seen.topics.keys(), terms),
      ],
    };
  },
});

/** Kafka judges only what it is asked to change, and there is nothing to remove under a wrong name. */
function misspellings(seen: Seen, topic: string, values: Values): Finding[] {
  const known = topicSettings(seen, topic);
  if (!known) return [];
  return Object.keys(values)
    .filter((key) => values[key] === null && !(key in known))
    .map((key) =>
      warning(
        'unknown-setting',
        topic,
        `Kafka lists no setting ${clip(key, 60)}.${didYouMean(key, Object.keys(known))}`,
      ),
    );
}
