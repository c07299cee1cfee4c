// kafkajs has no types for these. connection.ts says what it relies on.
declare module 'kafkajs/src/*' {
  const internal: unknown;
  export default internal;
}
