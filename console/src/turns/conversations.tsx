import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Summary } from "../api/types.ts";
import { UsageTable } from "../overview/usage-table.tsx";
import { useAddress } from "../shell/address.ts";
import { Empty, Loaded, Page } from "../ui/layout.tsx";
import { RouteFilter } from "../ui/route-filter.tsx";
import { Views } from "./views.tsx";

export const conversationLink = (conversation: string) => (
  <a className="id" href={withQuery("#/turns", { conversation })}>
    {conversation}
  </a>
);

export function Conversations() {
  const { route } = useAddress().query;
  const latest = useAdmin<Summary>(withQuery("usage", { by: "conversation", route }), 10_000);
  return (
    <Page title="Conversations" about="The latest 100, with totals over all their turns." actions={<Views />}>
      <div className="row">
        <RouteFilter />
      </div>
      <Loaded from={latest}>
        {(summary) =>
          summary.data.length ? (
            <UsageTable summary={summary} name="Conversation" label={conversationLink} />
          ) : (
            <Empty icon="turns" title="No conversations yet">
              <p>
                Turns that continue one another are grouped here. To group a client's turns yourself, send the header{" "}
                <code>x-conferee-conversation</code>.
              </p>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
