/** What was put right in a model's reply, as the ledger spells it. */
export type Mend =
  | "call_in_text"
  | "tool_name"
  | "wrapped_arguments"
  | "repeated_arguments"
  | "repeated_call"
  | "cut_call"
  | "inline_thinking"
  | "usage"
  | "silence";
