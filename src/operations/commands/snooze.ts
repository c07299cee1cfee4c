import { Refusal } from '../../domain/errors.ts';
import { mayApprove, seatsFor } from '../../domain/roles.ts';
import { DAY_MS } from '../../domain/spans.ts';
import { line } from '../../domain/view.ts';
import { snoozeLine } from '../../views/bulletin.ts';
import { tend } from '../command.ts';
import { cluster, duration, jobNumber, optional, positional } from '../grammar/fields.ts';

export const snooze = tend({
  name: 'snooze',
  summary: "keeps an alert's problems from being posted again for a while",
  example: '7 for=2h',
  fields: {
    alert: positional({ ...jobNumber, form: '<alert>', help: "the alert's number" }),
    for: optional(duration('how long: a day by default, and 0 ends a snooze')),
    cluster,
  },
  async act({ alert, for: ms = DAY_MS }, { actor, person, now, policy, clusterId, alerts }) {
    if (!mayApprove(policy, seatsFor(policy, []), person))
      throw new Refusal(`Only ${policy.name}'s approvers can snooze its alerts.`);
    if (!(await alerts.bulletin(clusterId, alert))) throw new Refusal(`There is no alert ${alert} on ${policy.name}.`);
    const wish = { alert, by: actor, until: now + ms, zone: policy.zone };
    await alerts.snooze(clusterId, wish);
    return {
      parts: [snoozeLine(wish), line(`Whatever is still wrong then in alert ${alert} will be posted again.`)],
      data: { alert, cluster: policy.name, until: new Date(wish.until).toISOString() },
    };
  },
});
