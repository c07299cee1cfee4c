import { clip, list } from '../domain/wording.ts';
import { change } from './command.ts';
import { grace, topics } from './fields.ts';
import { gatherTopics } from './moves.ts';
import { protectedLeftOut } from './select.ts';
import { gatherSettings, planSettings } from './setting-changes.ts';
import { settings } from './setting-field.ts';

export const config = change({
  name: 'config',
  summary: 'edits settings, and leaves every other one alone',
  example: 'orders retention.ms=14d',
  fields: { topics, settings, grace },

  async gather(args, terms, { kafka }) {
    const facts = await gatherTopics(kafka, args.topics, terms, { everySetting: true });
    return gatherSettings(kafka, facts, new Map(facts.seen.focus.map((topic) => [topic, args.settings])), terms.now);
  },

  plan(facts, args, terms) {
    const planned = planSettings(facts, terms);
    return {
      ...planned,
      title: `Set ${list(Object.keys(args.settings), 2)} on ${clip(args.topics.join(' '), 50)}`,
      findings: [...planned.findings, ...protectedLeftOut(args.topics, facts.seen.topics.keys(), terms)],
    };
  },
});
