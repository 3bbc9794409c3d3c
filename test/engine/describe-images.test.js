import { describe, expect, test } from "vitest";
import { call, inTurn, PRICES, startRoute, work } from "../support/routes.js";
import { expectEachToExtendTheLast } from "../support/scripts.js";

const DESCRIPTION = "A red banner that reads: Out of memory.";
const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const asking = (text) => [picture, { type: "text", text }];
const blind = (route, rest) =>
  startRoute({
    route,
    models: { small: inTurn([call("read")], "Done."), big: () => DESCRIPTION },
    config: { models: { ...PRICES, small: { ...PRICES.small, images: false } } },
    ...rest,
  });

describe("for an executor that can't see", () => {
  test("an image is described once, and the description stays in its prompt", async () => {
    const gateway = await blind();
    await work(gateway.agent("messages"), asking("What went wrong? password=Xk93-mPq81zz"));
    expect(gateway.rounds().map((seen) => [seen.has(DESCRIPTION), seen.has("AAAA")])).toEqual([
      [true, false],
      [true, false],
    ]);
    expectEachToExtendTheLast(gateway.rounds());
    const shown = (seen) => ["AAAA", "What went wrong?", "Xk93-mPq81zz"].map((text) => seen.has(text));
    expect(gateway.briefs().map(shown)).toEqual([[true, true, false]]);
    expect((await gateway.turns())[0].iterations).toMatchObject([{ assist: "image" }, { type: "message" }]);
  });

  test("so is a screenshot in a tool's result", async () => {
    const gateway = await blind();
    await work(gateway.agent("messages"), "Look.", () => [picture]);
    expect(gateway.rounds().map((seen) => seen.has(DESCRIPTION))).toEqual([false, true]);
  });

  test("past the budget it is told that there was an image, and the turn has a warning", async () => {
    const gateway = await blind({ budget: { usd: 0.001 } });
    await work(gateway.agent("messages"), asking("What is this?"));
    expect([gateway.briefs(), gateway.rounds()[0].has("can't read")]).toEqual([[], true]);
    expect((await gateway.turns()).map(({ warnings }) => warnings)).toEqual([
      [expect.stringMatching(/^image: .*budget/)],
      undefined,
    ]);
  });

  test("an advisor that may not read the conversation is shown no image", async () => {
    const gateway = await blind({}, { advisor: { forward_transcript: false } });
    await work(gateway.agent("messages"), asking("What is this?"));
    expect(gateway.briefs()).toEqual([]);
  });
});

test("an executor that can see gets the image itself", async () => {
  const gateway = await blind({}, { config: {} });
  await work(gateway.agent("messages"), asking("What is this?"));
  expect([gateway.briefs(), gateway.rounds()[0].has("AAAA")]).toEqual([[], true]);
});

describe("an executor without a profile", () => {
  const refusing = (message) => {
    const small = (seen) => (seen.has("AAAA") ? { status: 400, message } : "Done.");
    return blind({}, { config: {}, models: { small, big: () => DESCRIPTION } });
  };

  test("gets a description once it has refused images, and is not sent one again", async () => {
    const gateway = await refusing("small is not a multimodal model");
    await work(gateway.agent("messages"), asking("What is this?"));
    expect([gateway.briefs().length, gateway.rounds().at(-1).has(DESCRIPTION)]).toEqual([1, true]);
    const before = gateway.rounds().length;
    await work(gateway.agent("messages"), asking("And this?"));
    expect(
      gateway
        .rounds()
        .slice(before)
        .map((seen) => seen.has(DESCRIPTION)),
    ).toEqual([true]);
  });

  test("is not taken for blind because it refuses one image", async () => {
    const gateway = await refusing("This model does not support images larger than 5 MB");
    await expect(work(gateway.agent("messages"), asking("What is this?"))).rejects.toThrow("larger than 5 MB");
  });
});
