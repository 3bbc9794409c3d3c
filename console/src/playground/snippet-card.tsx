import { useState } from "react";
import { CopyButton, Segments } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { type Choice, KEY_NOTE, SNIPPETS } from "./snippets.ts";

export function SnippetCard({ choice }: { choice: Choice }) {
  const [language, setLanguage] = useState("curl");
  const code = SNIPPETS[language as keyof typeof SNIPPETS](choice, new URL("v1", location.href).href);
  const actions = (
    <>
      <Segments
        label="Language"
        value={language}
        options={Object.keys(SNIPPETS).map((name) => [name, name])}
        onChange={setLanguage}
      />
      <CopyButton text={code} />
    </>
  );
  return (
    <Card title="As code" about={`It prints the reply and the advice. ${KEY_NOTE}`} actions={actions}>
      <pre>{code}</pre>
    </Card>
  );
}
