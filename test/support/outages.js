// Ways for a gateway's store to fail. Each starts a gateway, and gives it `fail()`, which resolves with the way to mend it.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { sql } from "kysely";
import Database from "libsql";
import { onTestFinished } from "vitest";
import { connectTo, execute, freshDatabase, POSTGRES } from "./database.js";
import { startGateway } from "./gateway.js";

const failing = (fail) => async (options) => {
  const gateway = await startGateway(options);
  return Object.assign(gateway, { fail: () => fail(gateway) });
};

const inSqlite = ({ engine }, text) => engine.store.use((db) => sql.raw(text).execute(db));

const SQLITE = {
  "database or disk is full": failing(async (gateway) => {
    // A small row could still fit in a page that exists.
    await inSqlite(gateway, "create table ballast (data)");
    await inSqlite(
      gateway,
      "create trigger ballast after insert on turns begin insert into ballast values (zeroblob(99999)); end",
    );
    await inSqlite(gateway, "pragma max_page_count = 1");
    return () => inSqlite(gateway, "pragma max_page_count = 1000000");
  }),
  "database is locked": failing(({ dataDir }) => {
    const other = new Database(join(dataDir, "conferee.db"));
    other.exec("begin immediate");
    return () => {
      other.exec("rollback");
      other.close();
    };
  }),
};

/** A relay in front of a fresh database. While `cuts` is set, it drops each connection at a chunk that it says yes to. */
export async function startCable() {
  const url = new URL(await freshDatabase());
  const [port, cable] = [Number(url.port), {}];
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: url.hostname, port, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (chunk) => (cable.cuts?.(chunk) ? from.destroy() : to.write(chunk)));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  url.port = server.address().port;
  return Object.assign(cable, { url: url.href });
}

const POSTGRESQL = {
  "No space left on device": failing(async ({ databaseUrl }) => {
    await execute(
      databaseUrl,
      `create function no_space() returns trigger language plpgsql as $$ begin raise disk_full using message = 'No space left on device'; end $$;
       create trigger no_space before insert on turns execute function no_space()`,
    );
    return () => execute(databaseUrl, "drop trigger no_space on turns");
  }),
  async "lock timeout"(options) {
    const gateway = await startGateway({ ...options, databaseUrl: `${await freshDatabase()}?lock_timeout=300` });
    async function fail() {
      const other = await connectTo(gateway.databaseUrl);
      await other.query("begin; lock table turns in exclusive mode");
      return () => other.end();
    }
    return Object.assign(gateway, { fail });
  },
  async "Connection terminated"(options) {
    const cable = await startCable();
    function fail() {
      cable.cuts = () => true;
      return () => delete cable.cuts;
    }
    return Object.assign(await startGateway({ ...options, databaseUrl: cable.url }), { fail });
  },
};

/** By the words that the error must have. */
export const OUTAGES = POSTGRES ? POSTGRESQL : SQLITE;
