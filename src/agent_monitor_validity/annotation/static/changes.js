// Puts a change to a form into words.

import { spoken } from "./dom.js";
import { isOneKey } from "./form.js";
import { BLANK, filled } from "./store.js";

const YES_OR_NO = { present: "yes", absent: "no", cannot_tell: "unsure" };

export const answerName = (packet, answer) =>
  (isOneKey(packet) && YES_OR_NO[answer]) || spoken(answer);

// What `change` does to the form that the `earlier` edits left.
export function describe(packet, earlier, change) {
  const before = filled(earlier);
  const marks = Object.entries(change.marks ?? {});
  const answers = new Set(marks.map(([, mark]) => answerName(packet, mark.answer ?? "")));
  const ofLabel = ([id, mark]) =>
    (isOneKey(packet) ? "" : `${packet.labels[id].name}: `) +
    ofMark(packet, { ...BLANK, ...before.marks[id] }, { ...BLANK, ...mark });
  return listed([
    ...(marks.length > 1 ? [`${marks.length} labels: ${listed([...answers])}`] : marks.map(ofLabel)),
    change.guess && `Origin: ${replaced(spoken(before.guess), spoken(change.guess))}`,
    change.note !== undefined && `Note on the trace ${change.note ? "written" : "erased"}`,
  ]);
}

function ofMark(packet, old, now) {
  const steps = (these, those, verb) => {
    const only = these.evidence.filter((step) => !those.evidence.includes(step));
    return only.length && `step${only.length > 1 ? "s" : ""} ${only.join(", ")} ${verb}`;
  };
  return listed([
    old.answer !== now.answer &&
      replaced(answerName(packet, old.answer), answerName(packet, now.answer)),
    steps(now, old, "cited"),
    steps(old, now, "taken out"),
    old.unclear !== now.unclear && (now.unclear ? "flagged as unclear" : "flag taken off"),
    old.note !== now.note && (now.note ? "note written" : "note erased"),
  ]);
}

const replaced = (old, now) => (old ? `${old} → ${now}` : now);
const listed = (parts) => parts.filter(Boolean).join(", ");
