import { go, useAddress } from "../shell/address.ts";
import { Segments } from "../ui/form.tsx";

/** Switches between the two lists of the ledger. */
export function Views() {
  const { section, hrefTo } = useAddress();
  return (
    <Segments
      label="View"
      value={section}
      options={[
        ["turns", "Turns"],
        ["conversations", "Conversations"],
      ]}
      onChange={(other) => go(hrefTo(other))}
    />
  );
}
