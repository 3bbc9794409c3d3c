import { expect, test } from "vitest";
import { ConversationCaches } from "../../src/engine/conversation-caches.ts";

/** Begins a request of one thread. `end` finishes it, and gives the cache that it was lent. */
function begin(caches) {
  let finish;
  const lent = caches.using("owner", "thread", (cache) => new Promise((resolve) => (finish = () => resolve(cache))));
  return { end: () => finish() ?? lent };
}

async function cachesAfterFirstRequest() {
  const caches = new ConversationCaches(1_000_000);
  expect(await begin(caches).end()).toBeUndefined();
  return caches;
}

test("a request that ran beside another, without the cache, doesn't replace it", async () => {
  const caches = await cachesAfterFirstRequest();
  const [first, beside] = [begin(caches), begin(caches)];
  const cache = await first.end();
  expect(cache).toBeDefined();
  expect(await beside.end()).toBeUndefined();
  expect(await begin(caches).end()).toBe(cache);
});

test("closed caches don't take back what a request in flight was lent", async () => {
  const caches = await cachesAfterFirstRequest();
  const inFlight = begin(caches);
  caches.close();
  expect(await inFlight.end()).toBeDefined();
  expect(await begin(caches).end()).toBeUndefined();
});

test("a conversation that is too large to keep seldom fills a cache, and has one again once it shrinks", async () => {
  const caches = await cachesAfterFirstRequest();
  async function lentFor(characters) {
    const body = Buffer.from(JSON.stringify({ text: "x".repeat(characters) }));
    const lent = [];
    for (let request = 0; request < 40; request++)
      await caches.using("owner", "thread", async (cache) => cache?.reader.read(body) && lent.push(cache));
    return lent;
  }
  expect(await lentFor(400_000)).toHaveLength(3);
  const afterCompaction = await lentFor(1000);
  expect(afterCompaction.length).toBeGreaterThan(20);
  expect(new Set(afterCompaction).size).toBe(1);
});
