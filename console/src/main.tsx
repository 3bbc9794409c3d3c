import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followLink } from "./api/session.ts";
import { App } from "./shell/app.tsx";
import { rememberScrolling } from "./shell/scroll.ts";
import { applyTheme } from "./shell/theme.tsx";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/layout.css";
import "./styles/cards.css";
import "./styles/controls.css";
import "./styles/notices.css";
import "./styles/tables.css";
import "./styles/text.css";
import "./styles/pages.css";

applyTheme();
rememberScrolling();
addEventListener("hashchange", followLink);
await followLink();
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
