import { brokersCard } from '../../views/brokers.ts';
import { look } from '../command.ts';
import { cluster } from '../grammar/fields.ts';
import { surveyOf } from '../planning/survey.ts';
import { glance, lookAt, silentDisks } from '../reading/glance.ts';
import { loadsOf } from '../reading/loads.ts';

export const brokers = look({
  name: 'brokers',
  summary: "shows each broker's data, replicas, leaders and disk",
  example: '',
  fields: { cluster },
  async report(args, looking) {
    const { kafka, policy, audience } = await lookAt(args, looking);
    const { seen, unread } = await glance(kafka, { focus: () => [] });
    const loads = loadsOf(seen, surveyOf(seen, policy.maxDisk));
    return brokersCard(audience, loads, policy.maxDisk, [...unread, ...silentDisks(seen)]);
  },
});
