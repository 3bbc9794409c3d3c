import { expect, onTestFinished, test } from "vitest";
import { Store } from "../../src/store/store.ts";

test.each([1, "at"])("a statement with the literal parameter %j throws", async (literal) => {
  const store = Store.at(":memory:");
  onTestFinished(() => store.close());
  const find = store.statement((db, { at }) =>
    db.selectFrom("keys").select("id").where("at", "=", at).where("id", "=", literal),
  );
  await expect(store.use((db) => find(db, { at: 0 }))).rejects.toThrow(
    `The parameter ${literal} is none of the values`,
  );
});
