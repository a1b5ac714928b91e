// From a key press, or a click on something with a `data-action`, to the action of that name.

import { $, kbd, make } from "./dom.js";
import { isOneKey } from "./form.js";

// A key that is held down, or the second click of a double click, may move but never answer.
const REPEATABLE = /^((next|previous)(Step|Label|Trace)|scroll)/;
// Letters that follow each other more closely than this may be words.
const TYPING_MS = 400;
const CAPS = { " ": "Space", ArrowDown: "↓", ArrowUp: "↑" };

// Each row: the keys that the help shows with their actions, their meaning, and further keys.
function keyTable(packet) {
  const hasCategories = Object.values(packet.labels).some((label) => label.categories.length);
  const numbers = (keys) => Object.fromEntries([...keys].map((key) => [key, "number"]));
  const oneKey = [
    [{ y: "present", n: "absent", u: "cannotTell" }, "Yes, no, unsure; then the next open trace"],
    Object.values(packet.labels)[0]?.answers.includes("not_applicable") && [
      { x: "notApplicable" },
      "Not applicable",
    ],
    [{ z: "undo" }, "Undo the last change, and go back to its trace"],
    [{ m: "traceNote" }, "A note on the trace, before you answer; only Esc leaves it"],
    [{ Enter: "finish" }, "The next open trace"],
  ];
  const wholeForm = [
    [
      { ArrowDown: "nextLabel", ArrowUp: "previousLabel" },
      "Next and previous label (also s and w)",
      { s: "nextLabel", w: "previousLabel" },
    ],
    [{ e: "cite" }, "Present, citing this step"],
    [{ q: "pick" }, "Then a label's letter: cite this step for that label"],
    [{ Backspace: "uncite" }, "Take this step out of the label", { Delete: "uncite" }],
    [
      { p: "present", a: "absent", c: "cannotTell", x: "notApplicable" },
      "Present, absent, cannot tell, not applicable",
    ],
    [{ r: "rest" }, packet.adjudication ? "Off: each ruling is given on its own" : "The rest are absent"],
    packet.askOrigin && [numbers("123"), "Guess the origin: natural, synthetic, cannot tell"],
    hasCategories && [
      numbers(packet.askOrigin ? "456" : "123"),
      "And so on: a numbered answer to the label",
      numbers("456789"),
    ],
    [{ Enter: "finish" }, "Finish, and go to the next open trace"],
    [{ u: "undo" }, "Undo, on this trace", { z: "undo" }],
    [{ n: "labelNote", m: "traceNote" }, "Note on the label, on the trace; only Esc leaves it"],
    [{ f: "unclear" }, "Flag the codebook as unclear here"],
    [{ v: "visit" }, `Visit the steps cited for the label${packet.adjudication ? " by anyone" : ""}`],
  ];
  return [
    ...(isOneKey(packet) ? oneKey : wholeForm),
    packet.batch.closable && [{ "Shift+Enter": "closeBatch" }, "Close the batch, once it is done"],
    [
      { j: "nextStep", k: "previousStep" },
      "Next and previous step",
      isOneKey(packet) && { ArrowDown: "nextStep", ArrowUp: "previousStep" },
    ],
    [
      { " ": "scroll" },
      "Scroll on; with Shift, back",
      { PageDown: "scrollOn", PageUp: "scrollBack" },
    ],
    [{ Home: "firstStep", End: "lastStep" }, "First and last step"],
    [{ "#": "jump" }, "Go to a step: type its number, and Enter"],
    [{ o: "fold", "+": "foldAll" }, "Unfold or fold this step, or all steps", { "=": "foldAll" }],
    [{ "/": "search" }, "Search from here: Enter for the next, Tab to stay, Esc to go back"],
    [{ t: "setup" }, "Open the task, tools and policy"],
    [{ d: "definition" }, "The label's rule, example and near miss"],
    [{ "[": "previousTrace", "]": "nextTrace" }, "Previous and next trace"],
    [{ "?": "help" }, "This help", { Escape: "closeAll" }],
  ].filter(Boolean);
}

// A key for each label, to follow q: an initial where one is free. Words have u after q.
export function labelLetters(labels) {
  const free = new Set("abcdefghijklmnoprstvwxyz1234567890");
  const letters = new Map();
  const initials = (name) => name.split(" ").map((word) => word[0]);
  for (const candidates of [initials, (name) => [...name, ...free]]) {
    for (const label of labels.filter((one) => !letters.has(one))) {
      const letter = candidates(label.name.toLowerCase()).find((one) => free.delete(one));
      if (letter) letters.set(label, letter);
    }
  }
  return letters;
}

// `run(name, event)` does an action. `onLetter(key)` may claim a key first. `onWords` gets text
// that was typed outside any field, and what `checkpoint` returned just before it began.
export function bindKeys(packet, { run, onLetter, checkpoint, onWords }) {
  const table = keyTable(packet);
  const actions = new Map(table.flatMap(([keys, , more]) => Object.entries({ ...more, ...keys })));
  let burst;

  addEventListener("keydown", (event) => {
    if (["Shift", "CapsLock"].includes(event.key)) return;
    const earlier = event.timeStamp - burst?.time < TYPING_MS && burst;
    burst = undefined;
    if (document.querySelector("dialog[open]") || event.isComposing || isForTheControl(event))
      return;
    const key = nameOf(event);
    const action = actions.get(key);
    const isLetter = /^\p{L}$/u.test(key);
    if (isLetter || key === " ") {
      const { text, start } = earlier || { text: "", start: checkpoint() };
      burst = { text: text + event.key, start, time: event.timeStamp };
    }
    if (action || isLetter) event.preventDefault();
    if (event.repeat && !REPEATABLE.test(action)) return;
    if (onLetter(key)) return;
    if (action) run(action, event);
    else if (isLetter) onWords(burst.text, burst.start);
  });

  addEventListener(
    "click",
    (event) => {
      const { target, detail } = event;
      const button = target.closest("button");
      const action = target.closest("[data-action]")?.dataset.action;
      burst = undefined;
      // A button that kept the focus after a click would take the next Space or Enter for itself.
      if (detail) button?.blur();
      if (detail > 1 && !REPEATABLE.test(action)) event.stopPropagation();
      else if (action) run(action, event);
    },
    { capture: true },
  );

  for (const [keys, meaning] of table) {
    const caps = Object.keys(keys).map((key) => kbd(CAPS[key] ?? key));
    $("keys").append(make("dt", {}, ...caps), make("dd", {}, meaning));
  }
}

function isForTheControl({ target, key }) {
  // A dialog's control keeps the focus for a frame after the dialog has closed.
  if (target.closest("dialog:not([open])")) return false;
  if (target.matches("input, textarea")) return true;
  return target.matches("button, select") && ["Enter", " "].includes(key);
}

function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const name = key.length === 1 ? key.toLowerCase() : key;
  // Many keyboards need AltGr or Option for these.
  if (altKey && "[]#".includes(name)) return name;
  if (ctrlKey || metaKey || altKey) return name === "z" && !shiftKey ? "z" : "";
  return name === "Enter" && shiftKey ? "Shift+Enter" : name;
}
