/** How one version of a message is laid out. Flexible versions have compact lengths and tagged fields. */
export type Dialect = { version: number; flexible: boolean };

/** A position in a buffer that is being read or written. */
export class Cursor {
  buffer: Buffer;
  offset = 0;
  readonly dialect: Dialect;

  constructor(buffer: Buffer, dialect: Dialect) {
    this.buffer = buffer;
    this.dialect = dialect;
  }

  /** Steps over `size` bytes and returns where they start. */
  take(size: number): number {
    if (this.offset + size > this.buffer.length) throw new RangeError('A Kafka message ended early');
    this.offset += size;
    return this.offset - size;
  }

  /** Like `take`, but may replace `buffer` with a larger one. */
  reserve(size: number): number {
    if (this.offset + size > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * (this.offset + size));
    return this.take(size);
  }

  readVarint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.buffer.readUInt8(this.take(1));
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  writeVarint(value: number): void {
    const at = this.reserve(1);
    this.buffer[at] = value < 0x80 ? value : (value & 0x7f) | 0x80;
    if (value >= 0x80) this.writeVarint(value >>> 7);
  }

  /** Steward needs no tagged field, so it sends none and skips all. */
  skipTags(): void {
    if (!this.dialect.flexible) return;
    for (let count = this.readVarint(); count > 0; count--) {
      this.readVarint();
      this.take(this.readVarint());
    }
  }

  writeNoTags(): void {
    if (this.dialect.flexible) this.writeVarint(0);
  }
}
