import type { KafkaAccess, MskLogin, OAuthLogin, PasswordLogin } from '../domain/kafka.ts';
import type { Properties } from './client-properties.ts';
import { type Jaas, parseJaas } from './jaas.ts';
import { TokenUrl } from './schema.ts';

const BY_PASSWORD = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const CONTINUE = 'If it has several lines, end each but the last with \\ and nothing after it.';
const MAKE_A_USER =
  "Use a listener with SCRAM, OAUTHBEARER or mutual TLS. This makes a SCRAM user:\nkafka-configs.sh --bootstrap-server HOST:PORT --command-config FILE --alter --entity-type users --entity-name steward --add-config 'SCRAM-SHA-512=[password=PASSWORD]'";

export function saslIn(properties: Properties): KafkaAccess['sasl'] {
  const text = properties.get('sasl.jaas.config');
  const jaas = text ? parseJaas(text) : { module: '', options: new Map<string, string>() };
  if (!jaas) {
    throw properties.refuse(`sasl.jaas.config is not of the form <module> required name="value" …; ${CONTINUE}`);
  }
  const mechanism = properties.get('sasl.mechanism', 'sasl.mechanisms')?.toLowerCase();
  const handler = properties.get('sasl.login.callback.handler.class', 'sasl.client.callback.handler.class') ?? '';
  if (mechanism === 'aws_msk_iam' || handler.startsWith('software.amazon.msk.')) return mskIn(properties, jaas);
  if (mechanism === 'oauthbearer') return oauthIn(properties, jaas);
  const byPassword = BY_PASSWORD.find((known) => known === mechanism);
  if (byPassword) return passwordIn(properties, jaas, byPassword);
  if (mechanism === 'gssapi' || jaas.module.includes('Krb5')) {
    throw properties.refuse(`Steward cannot use Kerberos. ${MAKE_A_USER}`);
  }
  throw properties.refuse('set sasl.mechanism to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.');
}

function passwordIn(properties: Properties, { options }: Jaas, mechanism: PasswordLogin['mechanism']): PasswordLogin {
  if (options.get('tokenauth') === 'true')
    throw properties.refuse(`Steward cannot use a delegation token. ${MAKE_A_USER}`);
  const username = options.get('username') ?? properties.get('sasl.username');
  const password = options.get('password') ?? properties.get('sasl.password');
  if (username && password) return { mechanism, username, password };
  const module = mechanism === 'plain' ? 'plain.PlainLoginModule' : 'scram.ScramLoginModule';
  throw properties.refuse(
    `it gives no username and password, and Steward reads no separate JAAS file. Write them in sasl.jaas.config. ${CONTINUE}\nsasl.jaas.config=org.apache.kafka.common.security.${module} required username="…" password="…";`,
  );
}

/** Each value has a key in Kafka 4.1, librdkafka, earlier Kafka and Strimzi. */
function oauthIn(properties: Properties, { options }: Jaas): OAuthLogin {
  const find = (keys: string[], ...names: string[]) =>
    properties.get(...keys.map((key) => `sasl.oauthbearer.${key}`)) ??
    names.map((name) => options.get(name)).find(Boolean);
  const tokenUrl = TokenUrl.safeParse(find(['token.endpoint.url'], 'oauth.token.endpoint.uri')).data;
  const clientId = find(['client.credentials.client.id', 'client.id'], 'clientId', 'oauth.client.id');
  const clientSecret = find(
    ['client.credentials.client.secret', 'client.secret'],
    'clientSecret',
    'oauth.client.secret',
  );
  if (!tokenUrl || !clientId || !clientSecret) {
    throw properties.refuse(
      'Steward gets OAuth tokens only by client credentials. Set sasl.oauthbearer.token.endpoint.url to an http or https address, and clientId and clientSecret in sasl.jaas.config.',
    );
  }
  const listed = find(['extensions'])?.split(',') ?? [];
  const extensions = [
    ...listed.flatMap((pair) => (pair.includes('=') ? [pair.trim().split(/=(.*)/, 2) as [string, string]] : [])),
    ...[...options].flatMap(([name, value]) =>
      name.startsWith('extension_') ? [[name.slice(10), value] as const] : [],
    ),
  ];
  return {
    mechanism: 'oauthbearer',
    tokenUrl,
    clientId,
    clientSecret,
    scope: find(['scope'], 'scope', 'oauth.scope'),
    extensions: Object.fromEntries(extensions),
    urlEncode: find(['header.urlencode'])?.toLowerCase() === 'true',
  };
}

function mskIn(properties: Properties, { options }: Jaas): MskLogin {
  const unusable = ['awsRoleAccessKeyId', 'awsRoleExternalId'].find((name) => options.has(name));
  if (unusable) {
    throw properties.refuse(
      `AWS's signer for Node has no ${unusable}. Put the role in an AWS profile, and name that as awsProfileName:\naws configure set role_arn ARN --profile steward`,
    );
  }
  return {
    mechanism: 'aws-msk-iam',
    profile: options.get('awsProfileName'),
    roleArn: options.get('awsRoleArn'),
    roleSession: options.get('awsRoleSessionName'),
  };
}
