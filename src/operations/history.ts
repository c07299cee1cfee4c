import { eventsOf } from '../domain/events.ts';
import { matchesAny } from '../domain/names.ts';
import { historyView } from '../views/history.ts';
import { look } from './command.ts';
import { optional, topics } from './fields.ts';

const MOST_JOBS = 20;

export const history = look({
  name: 'history',
  summary: 'shows who changed topics, when and why, and who approved',
  example: 'biz-orders',
  fields: { topics: optional(topics) },
  async report({ topics: patterns = ['*'] }, looking) {
    const past = await looking.history();
    const jobs = await past.changesTo(patterns, MOST_JOBS + 1);
    const entries = jobs.slice(0, MOST_JOBS).map(async (job) => {
      const finished = eventsOf(await past.events(job.id), 'finished');
      return {
        job,
        changes: finished.filter(({ name, stepsStarted }) => stepsStarted > 0 && matchesAny(patterns, name)),
      };
    });
    return historyView(patterns, await Promise.all(entries), jobs.length > MOST_JOBS);
  },
});
