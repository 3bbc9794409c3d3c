export const MODES = ["direct", "light_advisor", "safety_advisor", "full_advisor"] as const;
export type Mode = (typeof MODES)[number];

/** Picks how much planning a task gets. It has no say over the gate. */
export type Chooser = (task: string, riskyTools: readonly string[]) => Mode | Promise<Mode>;

export const isReviewed = (mode: Mode): boolean => mode === "safety_advisor" || mode === "full_advisor";

const LONG_TASK = 200;

/** Chinese has no spaces, so its words match anywhere. */
const words = (english: string, chinese: string) =>
  new RegExp(`(?<![a-z0-9])(?:${english})(?![a-z0-9])|${chinese}`, "i");

const SEQUENCE = words(
  "then|first(?:ly)?|next|after(?:wards?)?|before|finally|lastly|followed by|steps?",
  "然后|然後|首先|接着|接著|之后|之後|之前|最后|最後|随后|隨後|步骤|步驟|先.{1,40}再",
);

const IRREVERSIBLE = words(
  [
    "(?:delet|remov|eras|wip|purg|truncat|migrat|overwrit)(?:e|es|ed|ing|ions?|als?)",
    "(?:drop(?:p)?|submit(?:t)?|format(?:t)?|transfer(?:r)?|destroy|send|pay|refund|publish|deploy)(?:s|ed|ing|ments?)?",
    "sent|paid|submissions?|overwritten",
  ].join("|"),
  "删除|刪除|删掉|刪掉|清空|清除|销毁|銷毀|移除|覆盖|覆蓋|发送|發送|提交|支付|付款|转账|轉帳|退款|迁移|遷移|格式化|发布|發布|發佈|部署",
);

export const chooseMode = (task: string, riskyTools: readonly string[]): Mode => {
  const said = new Set(task.toLowerCase().match(/[\w-]+/g));
  const namesTool = riskyTools.some(
    (tool) => said.has(tool.toLowerCase()) || said.has(tool.toLowerCase().replace(/^.*?__/, "")),
  );
  const complex = task.length > LONG_TASK || SEQUENCE.test(task);
  if (namesTool || IRREVERSIBLE.test(task)) return complex ? "full_advisor" : "safety_advisor";
  return complex ? "light_advisor" : "direct";
};
