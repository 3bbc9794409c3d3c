import { useState } from "react";
import { Icon } from "../ui/icon.tsx";

const STORED = "conferee.theme";
const NEXT = { system: "light", light: "dark", dark: "system" } as const;
type Theme = keyof typeof NEXT;

const chosen = (): Theme => Object.values(NEXT).find((theme) => theme === localStorage.getItem(STORED)) ?? "system";

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosen();
}

export function ThemeButton() {
  const [theme, setTheme] = useState(chosen);
  function cycle() {
    localStorage.setItem(STORED, NEXT[theme]);
    setTheme(NEXT[theme]);
    applyTheme();
  }
  return (
    <button type="button" className="nav-item" onClick={cycle}>
      <Icon name="theme" />
      <span className="label">Theme: {theme}</span>
    </button>
  );
}
