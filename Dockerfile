FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# The prepare script compiles the source, which is copied later so that this layer stays cached.
RUN npm ci --ignore-scripts
COPY tsconfig.json build.js ./
COPY src src
RUN npm run build && chmod +x dist/main.js && npm prune --omit=dev --ignore-scripts && npm rebuild zstd-napi

FROM node:24-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/main.js /usr/local/bin/steward
# A steward.yaml mounted here is read without --config. It replaces this one, so it needs the same http line.
WORKDIR /etc/steward
RUN echo 'http: {host: 0.0.0.0, port: 9464}' > steward.yaml
EXPOSE 9464
# Liveness only: a restart does not bring Kafka, Redis or Slack back.
HEALTHCHECK --start-period=15s --timeout=5s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:9464/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# The image's node user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
ENTRYPOINT ["steward"]
CMD ["serve"]
