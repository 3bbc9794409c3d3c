# Unbuilt: this file has not been run through a Docker engine. See docs/operations.md.
FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
ENV NODE_ENV=production XDG_DATA_HOME=/data
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/conferee && install -d -o node -g node /data
USER node
# A conferee.yaml that is mounted here is read by every command.
WORKDIR /etc/conferee
VOLUME /data
EXPOSE 4141
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:4141/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["conferee"]
# On this address every request needs a client key.
CMD ["serve", "--host", "0.0.0.0"]
