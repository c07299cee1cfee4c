import * as z from 'zod';
import { Unreachable } from '../../domain/errors.ts';
import type { Edge } from '../../domain/kafka.ts';
import { feeds, type Lane, ownGroup } from '../../domain/migration.ts';
import type { Copier, Course } from '../../domain/records.ts';
import { Fault } from './faults.ts';
import type { Forwarder } from './ports.ts';
import { strayed } from './wanted.ts';

type Kafka = Forwarder['kafka'];

/** Committed with the position, so that a stint that died before telling Redis has lost nothing. */
const Note = z.object({ position: z.string(), readTo: z.string(), records: z.number(), bytes: z.number() });
export type Note = z.infer<typeof Note>;

export const noteOf = ({ latest: { position, readTo }, records, bytes }: Lane): Note => ({
  position,
  readTo,
  records,
  bytes,
});

export const commitNote = (copier: Copier, note: Note) => copier.commit(BigInt(note.position), JSON.stringify(note));

export const laneAt = (
  lane: Omit<Lane, 'latest' | 'records' | 'bytes'>,
  note: Note,
  targets: Record<string, string>,
): Lane => {
  const { position, readTo, records, bytes } = note;
  return { ...lane, latest: { position, readTo, targets }, records, bytes };
};

function parseNote(text: string): Note | undefined {
  try {
    return Note.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Records go by a topic's name, so this comes before every commit. */
export async function checkTopics(kafka: Kafka, course: Course): Promise<void> {
  const layout = await kafka.layout([course.source.topic, course.target.topic]);
  const side = strayed(course, layout);
  if (!side) return;
  if (layout.topics.has(side.topic)) throw new Fault(`${side.topic} has been deleted and created again`);
  // A broker that has just started, or a topic that has just been made, looks the same for a moment.
  throw new Unreachable(`Kafka does not show ${side.topic}: it has been deleted, or Steward may not describe it`);
}

async function edges(kafka: Kafka, topic: string, partitions: readonly number[], edge: Edge) {
  const found = await kafka.offsets(
    partitions.map((partition) => ({ topic, partition })),
    edge,
  );
  if (found.length < partitions.length) throw new Unreachable(`A partition of ${topic} has no leader`);
  return Object.fromEntries(found.map(({ partition, offset }) => [partition, offset]));
}

/** A lane that has copied nothing and has no position yet. It is the only kind for which Kafka may have none. */
export const unstarted = (course: Course, partition: number): Lane =>
  laneAt(
    { partition, producers: [] },
    { position: '0', readTo: '0', records: 0, bytes: 0 },
    Object.fromEntries(feeds(course, partition).map((fed) => [fed, '0'])),
  );

/**
 * The lane as Kafka has it. `saved` must have been read before the copier was opened: only then is it never ahead,
 * unless someone has interfered.
 */
export async function locate(deps: Forwarder, course: Course, copier: Copier, saved: Lane): Promise<Lane> {
  const { kafka } = deps;
  const { partition } = saved;
  const group = ownGroup(course.target.id);
  const committed = await copier.committed();
  const started = saved.committedAt !== undefined;
  if (!committed) {
    if (started)
      throw new Fault(`its position in group ${group} has expired or been deleted, so records could be copied twice`);
    const start = (await edges(kafka, course.source.topic, [partition], 'start'))[partition] ?? '0';
    const note = { position: start, readTo: start, records: 0, bytes: 0 };
    await commitNote(copier, note);
    return laneAt({ ...saved, committedAt: deps.now() }, note, saved.latest.targets);
  }

  const note = parseNote(committed.note);
  if (note?.position !== String(committed.position) || committed.position < BigInt(saved.latest.position)) {
    throw new Fault(
      `someone has moved its position in group ${group} from ${saved.latest.position} to ${committed.position}`,
    );
  }
  if (!started && note.records > 0)
    throw new Fault(`${course.target.topic} holds copies that this job has no record of`);
  if (started && note.position === saved.latest.position) return saved;
  // With the lane's last transaction settled, its copies all lie before the ends, and any later ones will not.
  const targets =
    note.records === saved.records
      ? saved.latest.targets
      : await edges(kafka, course.target.topic, feeds(course, partition), 'end');
  return laneAt({ ...saved, committedAt: saved.committedAt ?? deps.now() }, note, targets);
}
