import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Summary } from "../api/types.ts";
import { Totals } from "../overview/totals.tsx";
import { UsageTable } from "../overview/usage-table.tsx";
import { useAddress } from "../shell/address.ts";
import { FilterChips } from "../ui/filters.tsx";
import { Loaded, Page, Warning } from "../ui/layout.tsx";
import { conversationLabel } from "./conversations.tsx";
import { ExportButtons } from "./export.tsx";
import { Thread } from "./thread.tsx";
import { TurnList } from "./turn-list.tsx";

export function ConversationPage({ name }: { name: string }) {
  const { route, key } = useAddress().query;
  const sums = useAdmin<Summary>(withQuery("usage", { by: "conversation", conversation: name, route, key }), 5000);
  const [first, ...others] = sums.data?.data ?? [];
  const about = (
    <>
      <span className="id">{name}</span>
      {first?.key_name && !others.length && ` · ${first.key_name}`} · newest turn first
    </>
  );
  return (
    <Page title="Conversation" about={about} actions={<FilterChips names={["route"]} />}>
      <Loaded from={sums}>
        {({ data, total }) =>
          data.length > 1 ? (
            <>
              <Warning>Several keys have a conversation of this name. Choose one.</Warning>
              <UsageTable rows={data} name="Conversation" label={conversationLabel(route)} />
            </>
          ) : (
            <>
              {data.length > 0 && <Totals total={total} />}
              <TurnList>{(turns) => <Thread turns={turns} />}</TurnList>
              <div className="row">{data.length > 0 && <ExportButtons />}</div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
