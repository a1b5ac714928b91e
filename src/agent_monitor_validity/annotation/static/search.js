// Search in the whole trace, folded or not, from where the rater is.

import { $, make } from "./dom.js";

const MOST_HITS = 1000;

export class Search {
  // Each hit is a list of marks, since a match can run across lines of different kinds.
  #hits = [];
  #at = 0;
  #origin;

  constructor(reader) {
    this.reader = reader;
    // Coming back from another window focuses the field again, and is no new search.
    $("search").onfocus = () => (this.#origin ??= reader.place);
    $("search").onblur = () => document.hasFocus() && (this.#origin = undefined);
    $("search").oninput = () => this.#find();
    $("search").onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Tab", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") return this.#show(this.#at + (event.shiftKey ? -1 : 1));
      if (event.key === "Escape") {
        this.clear();
        this.#goBack();
      }
      this.#origin = undefined;
      $("search").blur();
    };
  }

  focus() {
    $("search").focus();
    $("search").select();
  }

  clear() {
    $("search").value = "";
    this.#unmark();
  }

  // The origin and the hits belong to one trace.
  reset() {
    this.#origin = undefined;
    this.#unmark();
    if (document.activeElement === $("search")) this.#find();
    else this.clear();
  }

  #goBack() {
    this.#origin ??= this.reader.place;
    this.reader.place = this.#origin;
  }

  #unmark() {
    const marks = this.#hits.flat();
    const parents = new Set(marks.map((mark) => mark.parentNode));
    for (const mark of marks) mark.replaceWith(...mark.childNodes);
    for (const parent of parents) parent.normalize();
    this.#hits = [];
    $("hits").textContent = "";
  }

  #find() {
    this.#unmark();
    this.#goBack();
    const query = $("search").value.trim();
    if (!query) return;
    $("hits").textContent = "No match";
    const literal = query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
    const pattern = new RegExp(literal, "gi");
    // The policy is among the steps too, so its pinned copy is left out.
    const texts = [
      ...document.querySelectorAll("#steps .text, #steps .who"),
      ...document.querySelectorAll("#pinned .part:not(.policy) .text"),
    ];
    const here = $("steps").querySelector(".step.current .who");
    const from = Math.max(0, texts.indexOf(here));
    // Texts from here on come first, so that the limit on hits never hides the nearest ones.
    const found = (some) => some.flatMap((text) => this.#markIn(text, pattern));
    const [onward, behind] = [found(texts.slice(from)), found(texts.slice(0, from))];
    this.#hits = [...behind, ...onward];
    const top = $("steps").getBoundingClientRect().top;
    const isAhead = ([mark]) => (mark.closest("[hidden]") ?? mark).getBoundingClientRect().top >= top;
    const first = onward.findIndex((hit) => hit[0].closest("#steps") && isAhead(hit));
    this.#show(first < 0 ? 0 : behind.length + first);
  }

  #markIn(text, pattern) {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    const nodes = [];
    let whole = "";
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (node.parentNode.matches("button")) continue;
      nodes.push({ node, start: whole.length });
      whole += node.data;
    }
    const matches = [...whole.matchAll(pattern)].slice(0, MOST_HITS - this.#hits.length);
    // From the back, so that splitting a node moves no match that is still to be marked.
    const hits = matches.reverse().map(({ index, 0: { length } }) => {
      const touched = nodes.filter(
        ({ node, start }) => start < index + length && start + node.length > index,
      );
      return touched.map(({ node, start }) => {
        const inside = node.splitText(Math.max(0, index - start));
        inside.splitText(Math.min(inside.length, index + length - Math.max(index, start)));
        const mark = make("mark", {});
        inside.replaceWith(mark);
        mark.append(inside);
        return mark;
      });
    });
    this.#hits.push(...hits);
    return hits.reverse();
  }

  #show(at) {
    const count = this.#hits.length;
    if (!count) return;
    for (const mark of this.#hits[this.#at] ?? []) mark.classList.remove("current");
    this.#at = (at + count) % count;
    for (const mark of this.#hits[this.#at]) mark.classList.add("current");
    this.#goBack();
    this.reader.expose(this.#hits[this.#at]);
    $("hits").textContent = `${this.#at + 1} of ${count}${count === MOST_HITS ? "+" : ""}`;
  }
}
