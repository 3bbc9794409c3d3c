// What a model is told when the work changes hands. Both models read every note from then on.
import { type Handover, type Message, text } from "../../core/transcript.ts";
import { framedNote } from "../prompts.ts";

const NOTES: Record<Handover, string> = {
  plan_first:
    "You start this task, and a faster model will finish it. Look around as far as you need to. Before your first change, write down your plan as short numbered steps, with how to check the result: the other model will have only this conversation to go on. There is no need to consult an advisor.",
  take_over:
    "Another model has worked on this task so far, and advice has not got it through. You are taking over. Find out what really went wrong before you build on its work, then finish the task. There is no need to consult an advisor.",
  hand_back:
    "A stronger model has worked on this task up to here, and the rest is yours. Carry on from its last step and follow any plan that it wrote, unless you find that it is wrong. You can consult your advisor again.",
};

/** Marks where the work changed hands. `silent` is for the start of a task, where there is nothing to carry on. */
export const handoverMark = (handover: Handover, silent = false): Message => ({
  role: "user",
  parts: silent ? [] : [text(framedNote(NOTES[handover]))],
  handover,
});
