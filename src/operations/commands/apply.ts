import { isEqual } from 'es-toolkit';
import { numbersOf, topicsIn } from '../../domain/cluster.ts';
import { type ClusterFile, parseClusterFile } from '../../domain/cluster-file.ts';
import { present, Refusal } from '../../domain/errors.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import { byName, didYouMean } from '../../domain/names.ts';
import { dirsOf, replicasOf, type Seen } from '../../domain/seen.ts';
import { clip, count, named, partitionsNamed } from '../../domain/wording.ts';
import { change } from '../command.ts';
import { phrase, positional } from '../grammar/fields.ts';
import { checkNotMoving } from '../planning/checks.ts';
import { untouched } from '../planning/draft.ts';
import { type Placed, planMoves } from '../planning/moves.ts';
import { checkRacks, surveyOf } from '../planning/survey.ts';
import { gatherFacts } from '../reading/facts.ts';
import { checkExclusions, isWanted } from '../reading/select.ts';

export const apply = change({
  name: 'apply',
  summary: "runs a kafka-reassign-partitions JSON file with all of Steward's checks",
  example: 'reassignment.json',
  fields: { file: positional(phrase('<file>', "from Apache's tool, topicmappr, a snapshot or your own hand")) },
  terminalOnly: true,

  async gather(args, terms, { kafka, readFile }) {
    const { partitions } = parseClusterFile(args.file, await readFile(args.file));
    checkExclusions([...partitions.keys()], terms);
    const wanted = [...partitions.keys()].filter((topic) => isWanted(topic, terms)).sort(byName);
    const { seen, rights } = await gatherFacts(kafka, { focus: () => wanted });
    refuseDirectories(seen, args.file, partitions);
    return { seen, rights, partitions };
  },

  plan(facts, args, terms) {
    const { seen, partitions } = facts;
    const survey = surveyOf(seen, terms.pacing.maxDisk);
    const brokers = new Set(survey.sites.map(({ id }) => id));
    function placed(topic: string): Placed {
      const from = replicasOf(seen, topic);
      return {
        topic,
        from,
        to: from.map((today, partition) => partitions.get(topic)?.get(partition)?.replicas ?? today),
      };
    }
    const changing = topicsIn(seen.focus.map(placed).filter(({ from, to }) => !isEqual(from, to)));
    const misfits = seen.focus.flatMap((topic) => checkFits(seen, brokers, topic, partitions));
    const earlier = [...misfits, ...checkRacks(seen, changing)];
    const planned = planMoves(facts, survey, terms, changing, earlier, (chosen) => chosen.map(placed));
    return { ...planned, title: `Apply ${clip(args.file, 80)}`, unchanged: untouched(seen.focus, planned) };
  },
});

function checkFits(
  seen: Seen,
  brokers: ReadonlySet<number>,
  topic: string,
  file: ClusterFile['partitions'],
): Finding[] {
  const today = seen.topics.get(topic)?.partitions;
  if (!today) return [blocker('gone', topic, `there is no such topic.${didYouMean(topic, seen.topics.keys())}`)];
  const entries = [...present(file.get(topic)).values()];
  const beyond = numbersOf(entries).filter((partition) => partition >= today.length);
  if (beyond.length > 0) {
    const message = `the file names ${partitionsNamed(beyond.sort((a, b) => a - b))}, and it has only ${count(today.length, 'partition')}.`;
    return [blocker('gone', topic, message)];
  }
  const strangers = [...new Set(entries.flatMap(({ replicas }) => replicas))].filter((broker) => !brokers.has(broker));
  if (strangers.length === 0) return checkNotMoving(seen, topic);
  const message = `the file names ${named('broker', strangers)}, and the cluster has no such live broker.`;
  return [blocker('broker-down', topic, message)];
}

/** Apache's tool writes out the directories that replicas are in, so one that asks for no choice is as good as "any". */
function refuseDirectories(seen: Seen, name: string, file: ClusterFile['partitions']): void {
  for (const { topic, partition, replicas, log_dirs: paths } of [...file.values()].flatMap((own) => [
    ...own.values(),
  ])) {
    const chosen = paths?.find((path, at) => {
      const dirs = dirsOf(seen, replicas[at] ?? -1) ?? [];
      const inevitable = dirs.length === 1 ? dirs[0] : dirs.find(({ sizes }) => sizes.get(topic)?.has(partition));
      return path.toLowerCase() !== 'any' && path !== inevitable?.path;
    });
    if (chosen === undefined) continue;
    throw new Refusal(
      `${name} puts partition ${partition} of ${topic} in ${clip(chosen, 80)}. Steward does not choose log directories: use "any", or leave log_dirs out.`,
    );
  }
}
