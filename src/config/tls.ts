import { resolve } from 'node:path';
import { Refusal } from '../domain/errors.ts';
import type { Tls } from '../domain/kafka.ts';
import { readBytes } from './file.ts';
import type { TlsFiles } from './schema.ts';

const JAVA_STORE = /^(feedfeed|cececece)/;

const isPem = (bytes: Buffer) => bytes.includes('-----BEGIN ');
const quoted = (path: string) => (/^[\w./-]+$/.test(path) ? path : `'${path}'`);

/** Node reads a PKCS12 file only if it holds a key, which a truststore does not. */
export function readAuthorities(path: string, setting: string): string {
  const bytes = readBytes(path);
  if (isPem(bytes)) return bytes.toString();
  throw new Refusal(
    `${path} is not a PEM file. Convert it, and name ca.pem in ${setting}:\nkeytool -list -rfc -keystore ${quoted(path)} > ca.pem`,
  );
}

/** By its content, since Java too opens a PKCS12 file that is declared as JKS. */
export function readKeystore(path: string, setting: string): Tls {
  const bytes = readBytes(path);
  if (isPem(bytes)) return { cert: bytes.toString(), key: bytes.toString() };
  if (!JAVA_STORE.test(bytes.toString('hex', 0, 4))) return { pfx: bytes.toString('base64') };
  throw new Refusal(
    `${path} is a JKS keystore, which only Java reads. Convert it, and name client.p12 in ${setting}:\nkeytool -importkeystore -srckeystore ${quoted(path)} -destkeystore client.p12 -deststoretype PKCS12`,
  );
}

export function readPem(path: string): string {
  const bytes = readBytes(path);
  if (isPem(bytes)) return bytes.toString();
  throw new Refusal(
    `${path} is not a PEM file. If it is a PKCS12 store, this writes its key and certificate as one:\nopenssl pkcs12 -in ${quoted(path)} -out client.pem`,
  );
}

export function readTlsFiles({ ca, cert, key, passphrase }: TlsFiles, folder: string): Tls {
  const tls = {
    ...(ca && { ca: readAuthorities(resolve(folder, ca), 'tls.ca') }),
    ...(cert && key && { cert: readPem(resolve(folder, cert)), key: readPem(resolve(folder, key)), passphrase }),
  };
  return checkKey(tls, key ?? '', 'tls.passphrase');
}

/** Now, rather than at every connection and in OpenSSL's words. */
export function checkKey(tls: Tls, where: string, passwordSetting: string): Tls {
  const { cert, key, pfx, passphrase = '' } = tls;
  if (!key && !pfx) return tls;
  try {
    const store = pfx === undefined ? undefined : Buffer.from(pfx, 'base64');
    process.getBuiltinModule('node:tls').createSecureContext({ cert, key, pfx: store, passphrase });
    return tls;
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Refusal(`The key in ${where} ${whyUnusable(`${code} ${message}`, tls, passwordSetting)}`);
  }
}

function whyUnusable(failure: string, { key, pfx, passphrase }: Tls, passwordSetting: string): string {
  if (/mismatch|different.key.types/i.test(failure))
    return 'does not belong to the certificate. Give the pair together.';
  // A wrong password now and then decrypts to rubbish rather than failing, so any failure of an encrypted key counts.
  if (/mac verify/i.test(failure) || key?.includes('ENCRYPTED')) {
    return passphrase ? `does not open with ${passwordSetting}. Check it.` : `is encrypted. Set ${passwordSetting}.`;
  }
  return pfx
    ? 'cannot be read as PKCS12. If the store uses old ciphers, convert it:\nopenssl pkcs12 -legacy -in client.p12 -out client.pem'
    : 'cannot be read. Give a private key and its certificate, both as PEM.';
}
