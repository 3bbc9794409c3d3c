import { useLayoutEffect, useRef } from "react";
import { signOut, useSession } from "../api/session.ts";
import { Keys } from "../keys/keys.tsx";
import { Overview } from "../overview/overview.tsx";
import { Playground } from "../playground/playground.tsx";
import { RunPage } from "../runs/run-page.tsx";
import { Runs } from "../runs/runs.tsx";
import { useWaiting, Waiting } from "../runs/waiting.ts";
import { SetupPage } from "../setup/setup.tsx";
import { ConversationPage } from "../turns/conversation-page.tsx";
import { Conversations } from "../turns/conversations.tsx";
import { TurnPage } from "../turns/turn-page.tsx";
import { Turns } from "../turns/turns.tsx";
import { Icon } from "../ui/icon.tsx";
import { Empty, Page } from "../ui/layout.tsx";
import { useAddress } from "./address.ts";
import { Brand } from "./brand.tsx";
import { Guard } from "./guard.tsx";
import { SignIn } from "./sign-in.tsx";
import { ThemeButton } from "./theme.tsx";

const NAVIGATION = [
  { sections: [""], label: "Overview", icon: "chart" },
  { sections: ["turns", "conversations"], label: "Turns", icon: "turns" },
  { sections: ["playground"], label: "Playground", icon: "play" },
  { sections: ["runs"], label: "Runs", icon: "runs" },
  { sections: ["keys"], label: "Keys", icon: "key" },
  { sections: ["routes"], label: "Routes", icon: "routes" },
] as const;

/** These keep the route and the key that were chosen on one another. */
const FILTERED: readonly string[] = ["", "turns"];

function pageAt({ section, id, query }: ReturnType<typeof useAddress>) {
  switch (section) {
    case "":
      return <Overview />;
    case "turns":
      if (id) return <TurnPage id={id} />;
      return query.conversation ? <ConversationPage name={query.conversation} /> : <Turns />;
    case "conversations":
      return <Conversations />;
    case "playground":
      return <Playground />;
    case "runs":
      return id ? <RunPage id={id} /> : <Runs />;
    case "keys":
      return <Keys />;
    case "routes":
      return <SetupPage />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="routes" title="There is no such page">
            <a href="#/">Go to the overview</a>
          </Empty>
        </Page>
      );
  }
}

function Shell() {
  const address = useAddress();
  const { section, id, query, hrefTo } = address;
  const waiting = useWaiting();
  const main = useRef<HTMLElement>(null);
  const place = `${section}/${id}/${query.conversation}`;
  const lastPlace = useRef(place);
  useLayoutEffect(() => {
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);
  return (
    <div className="shell">
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header className="side">
        <Brand />
        <nav aria-label="Main">
          {NAVIGATION.map(({ sections, label, icon }) => (
            <a
              key={label}
              className="nav-item"
              href={FILTERED.includes(sections[0]) ? hrefTo(sections[0]) : `#/${sections[0]}`}
              aria-current={sections.some((each) => each === section) ? "page" : undefined}
            >
              <Icon name={icon} />
              {label}
              {label === "Runs" && Boolean(waiting?.length) && (
                <b className="count">
                  {waiting?.length}
                  <span className="unseen"> waiting</span>
                </b>
              )}
            </a>
          ))}
        </nav>
        <div className="side-end">
          <ThemeButton />
          <button type="button" className="nav-item" onClick={signOut}>
            <Icon name="leave" />
            <span className="label">Sign out</span>
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Waiting value={waiting}>
          <Guard key={place}>{pageAt(address)}</Guard>
        </Waiting>
      </main>
    </div>
  );
}

export function App() {
  return useSession().token ? <Shell /> : <SignIn />;
}
