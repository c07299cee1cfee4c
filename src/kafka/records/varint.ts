/** The zigzag integers inside records. Every record passes through here, so the usual sizes avoid `bigint`. */
export class Reader {
  at = 0;
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Exact for up to seven bytes. */
  int(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) throw new RangeError('A record ended early');
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
  }

  long(): bigint {
    const start = this.at;
    const small = this.int();
    if (this.at - start <= 7) return BigInt(small);
    const value = this.bytes.subarray(start, this.at).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    return (value >> 1n) ^ -(value & 1n);
  }

  /** A length, which is -1 for null, and that many bytes. */
  field(): Buffer | null {
    const size = this.int();
    if (size < 0) return null;
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }
}

/** For a value that is not negative. Returns where it ends. */
export function writeInt(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = value * 2;
  for (; rest >= 0x80; rest >>>= 7) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}

export function writeLong(bytes: Buffer, start: number, value: bigint): number {
  const small = Number(value);
  if (small >= 0 && small < 2 ** 30) return writeInt(bytes, start, small);
  const wrapped = BigInt.asIntN(64, value);
  let at = start;
  let rest = (wrapped << 1n) ^ (wrapped >> 63n);
  for (; rest >= 0x80n; rest >>= 7n) bytes[at++] = Number(rest & 0x7fn) | 0x80;
  bytes[at] = Number(rest);
  return at + 1;
}
