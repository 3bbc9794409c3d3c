export type { Scripted, ScriptedPart, ScriptedReply } from "./reply.ts";
export { type Script, type ScriptedProvider, startScriptedProvider } from "./scripted-provider.ts";
export type { Seen } from "./seen.ts";
