import { expect, test } from "vitest";
import { workspace } from "../support/cli.js";
import { startUpstream } from "../support/gateway.js";
import { recordsServerConfig } from "../support/records-server.js";

const [ASKED, EDITED] = ["7310945826104857601", "7310945826104857602"];

test("a person sees a long integer's own digits, and their edit keeps its digits too", async () => {
  const doer = ({ results }) => (results.length ? "Done." : [{ call: "db__find", input: `{"order":${ASKED}}` }]);
  const upstream = await startUpstream({ doer });
  const { run } = workspace({
    providers: { up: upstream.config("chat") },
    mcp_servers: { db: recordsServerConfig },
    agents: { ops: { model: "up/doer", mode: "direct", mcp_servers: ["db"] } },
  });
  const { out } = await run("run", "Find it.", "--json");
  expect(out).toContain(`"order": ${ASKED}`);
  const { id, pending_approval } = JSON.parse(out);
  expect(await run("approve", pending_approval.id, "--arguments", `{"order": ${EDITED}}`)).toMatchObject({ code: 0 });
  await run("runs", "resume", id);
  expect(upstream.requests.at(-1).results[0]).toContain(`\n{"order":${EDITED}}`);
});
