// Sets a step's text: code and diffs apart from prose, and the middle of a long text folded.

import { counted, div, make, span } from "./dom.js";

// About how many characters fill a row of the pane.
const ROW = 100;
const GAP_ROWS = 0.4;
// A fold that hides fewer rows than this would cost more than it saves.
const LEAST_HIDDEN = 3;
// The rows kept at the start and end of a text. A trace gets the first of these under which it
// fits in MOST_ROWS, so the agent's own words are the last to be folded.
const FOLDS = [
  { result: [14, 6], call: [30, 10], message: [80, 20] },
  { result: [6, 3], call: [14, 4], message: [40, 10] },
  { result: [3, 2], call: [6, 2], message: [20, 8] },
  { result: [2, 2], call: [4, 1], message: [10, 4] },
  { result: [2, 1], call: [3, 1], message: [6, 3] },
];
export const LIGHTEST = FOLDS[0];
// In rows of code, about 22 screens of a laptop.
const MOST_ROWS = 880;
const PROSE_HEIGHT = 1.3;
const HEADING_ROWS = 1.7;
const DIFF_START = /^(@@|diff --git |\*\*\* Begin Patch|--- \S.*\n\+\+\+ |```(diff|patch))/;
const JSON_LINE = /^\s*[{}[\]],?\s*$|^\s+"/;
const DIFF_KINDS = { "+": "added", "-": "removed", "@": "hunk", "*": "hunk" };

// A text, cut into lines that each know their kind and height. `role` is a key of FOLDS' entries.
export function measured(content, role) {
  const texts = content ? content.trimEnd().split(/(?<=\n)/) : [];
  let inFence = false;
  let inDiff = false;
  const lines = texts.flatMap((text, at) => {
    const isFence = role === "message" && /^\s*```[^`]*$/.test(text);
    inDiff = DIFF_START.test(text + (texts[at + 1] ?? "")) || (inDiff && /^[-+ @\\*\n]/.test(text));
    inFence = inFence !== isFence;
    const isCode = inFence || isFence || inDiff || JSON_LINE.test(text);
    const plain = role === "message" && isCode ? "code" : "";
    if (!text.trim()) return { text, kind: `${plain} gap`, rows: GAP_ROWS };
    const kind = `${plain} ${(isFence ? "fence" : inDiff && DIFF_KINDS[text[0]]) || ""}`;
    return { text, kind, rows: Math.ceil(text.length / ROW) };
  });
  return { role, lines, rows: lines.reduce((sum, line) => sum + line.rows, 0) };
}

// The lightest folding under which these texts, in so many steps, are quick to scroll through.
export function foldingFor(texts, steps) {
  const height = (folds) =>
    texts.reduce((sum, { role, rows }) => {
      const kept = folds[role][0] + folds[role][1];
      const shown = rows < kept + LEAST_HIDDEN ? rows : kept + 1;
      return sum + shown * (role === "message" ? PROSE_HEIGHT : 1);
    }, steps * HEADING_ROWS);
  return FOLDS.find((folds) => height(folds) <= MOST_ROWS) ?? FOLDS.at(-1);
}

// `kept` are the rows to show at the start and the end. `reason` says why the rest is folded.
export function setText({ role, lines, rows }, kept, reason = "") {
  if (!lines.length) return "";
  if (rows < kept[0] + kept[1] + (reason ? 0 : LEAST_HIDDEN)) {
    return div(`text ${role}`, ...blocks(lines));
  }
  const [start, rest] = cut(lines, kept[0]);
  const [middle, end] = cut(rest, rows - kept[0] - kept[1], true);
  const hidden = middle.map((line) => line.text).join("");
  const size = `${counted(middle.length, "line")}, ${counted(hidden.length, "character")}`;
  const fold = div("fold");
  for (const block of blocks(middle)) fold.append(block);
  setFolded(fold, true);
  const button = make("button", { className: "unfold", tabIndex: -1 }, `${reason}⋯ ${size} folded`);
  return div(`text ${role}`, ...blocks(start), fold, button, ...blocks(end));
}

// "until-found" lets the browser's own search reach folded text too.
export function setFolded(fold, folded) {
  fold.hidden = folded ? "until-found" : false;
}

// The lines before and after so many rows. Only a line of many rows is itself cut.
function cut(lines, rows, roundUp) {
  let at = 0;
  while (at < lines.length && lines[at].rows <= rows + 0.01) rows -= lines[at++].rows;
  const line = lines[at];
  const taken = roundUp ? Math.ceil(rows - 0.01) : Math.floor(rows);
  if (!line || !taken) return [lines.slice(0, at), lines.slice(at)];
  if (taken >= line.rows) return [lines.slice(0, at + 1), lines.slice(at + 1)];
  const space = line.text.lastIndexOf(" ", taken * ROW - 1) + 1;
  let split = space > (taken - 1) * ROW ? space : taken * ROW;
  if (line.text.codePointAt(split - 1) > 0xffff) split--;
  return [
    [...lines.slice(0, at), { ...line, text: line.text.slice(0, split), rows: taken }],
    [{ ...line, text: line.text.slice(split), rows: line.rows - taken }, ...lines.slice(at + 1)],
  ];
}

// One element for each run of lines of a kind.
function blocks(lines) {
  const runs = [];
  for (const { text, kind } of lines) {
    if (runs.at(-1)?.kind === kind) runs.at(-1).text += text;
    else runs.push({ text, kind });
  }
  return runs.map(({ text, kind }) => span(`lines ${kind}`, text));
}
