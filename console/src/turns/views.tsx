import { go, useAddress } from "../shell/address.ts";
import { Segments } from "../ui/form.tsx";

/** Switches between the two lists of the ledger. */
export const Views = () => (
  <Segments
    label="View"
    value={useAddress().section}
    options={[
      ["turns", "Turns"],
      ["conversations", "Conversations"],
    ]}
    onChange={(section) => go(`#/${section}`)}
  />
);
