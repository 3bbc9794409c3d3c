import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { QUIET } from "./agents.mjs";
import { startRig } from "./rig.mjs";

const HEADLESS = { claude: ["-p"], codex: ["exec", "--skip-git-repo-check"], opencode: ["run"] };

for (const [name, headless] of Object.entries(HEADLESS))
  test(`${name} reaches its gateway from a shell that names a proxy`, async (t) => {
    const rig = await startRig(t, { dialect: "chat", small: () => "Marmalade." });
    const proxy = createServer((_request, response) => response.writeHead(400).end()).listen(0, "127.0.0.1");
    t.after(() => proxy.close());
    await once(proxy, "listening");
    const url = `http://127.0.0.1:${proxy.address().port}`;
    const { args, env } = QUIET[name];
    const command = [name, "--config", rig.config, "--", ...args, ...headless, "Name a jam."];
    assert.match(await rig.conferee(command, { ...env, HTTP_PROXY: url, HTTPS_PROXY: url }), /Marmalade\./);
  });
