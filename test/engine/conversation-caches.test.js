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
