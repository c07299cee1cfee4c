import { it } from 'vitest';
import { cluster } from '../real/stage.ts';
import { expectCalm } from '../real/watching.ts';

it('says nothing of a rolling restart of a busy cluster', () => expectCalm(cluster.brokerIds), 400_000);
