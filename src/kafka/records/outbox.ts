import { type Batch, codecOf } from './batch.ts';
import type { Codec } from './compression.ts';
import { type Entry, entriesOf } from './entries.ts';
import { limitGarbage } from './garbage.ts';
import { Packer } from './packer.ts';
import type { Batches, Writer } from './produce.ts';

/** Room for a whole fetch. */
export const BATCH_BYTES = 500 * 1024;
const HELD_BYTES = 2 * BATCH_BYTES;

/** The size of batch to aim for. It is learnt from Kafka's refusals, since a broker may compress a batch anew. */
export type Limit = { bytes: number };

/** Records on their way to the new partitions, in order. */
export class Outbox {
  private readonly packers = new Map<number, Packer>();
  private held = 0;
  private readonly writer: Pick<Writer, 'write'>;
  private readonly limit: Limit;

  constructor(writer: Pick<Writer, 'write'>, limit: Limit) {
    this.writer = writer;
    this.limit = limit;
  }

  async add(entries: readonly Entry[], codec: Codec, route: (entry: Entry) => number): Promise<void> {
    for (const entry of entries) {
      const partition = route(entry);
      const size = this.packers.get(partition)?.sizeWith(entry) ?? 0;
      if (size > this.limit.bytes || this.held > HELD_BYTES) await this.flush();
      let packer = this.packers.get(partition);
      if (!packer) this.packers.set(partition, (packer = new Packer()));
      packer.add(entry, codec);
      this.held += entry.body.length;
    }
  }

  /** Sends a batch unopened. */
  async pass(batch: Batch, partition: number): Promise<void> {
    await this.flush();
    await this.send(new Map([[partition, batch]]));
  }

  async flush(): Promise<void> {
    if (this.packers.size === 0) return;
    const batches: Batches = new Map();
    for (const [partition, packer] of this.packers) batches.set(partition, await packer.finish());
    this.packers.clear();
    this.held = 0;
    await this.send(batches);
  }

  private async send(batches: Batches): Promise<void> {
    limitGarbage();
    for (const [partition, batch] of await this.writer.write(batches)) {
      this.limit.bytes = Math.min(this.limit.bytes * 0.9, batch.bytes.length * 0.75);
      const smaller = new Outbox(this.writer, this.limit);
      for await (const entries of entriesOf(batch)) await smaller.add(entries, codecOf(batch), () => partition);
      await smaller.flush();
    }
  }
}
