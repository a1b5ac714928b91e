// The two note fields. Keys stay text until the rater leaves with Esc or the mouse.

import { $ } from "./dom.js";

const TYPING_PAUSE_MS = 600;

export class Notes {
  // For each field: whose note it shows, and the saved text that the rater started from.
  #shown = new Map();
  #typing;
  #timer;

  constructor(store, onChange) {
    this.store = store;
    const fields = [$("label-note"), $("trace-note")];
    for (const field of fields) {
      field.onfocus = onChange;
      field.onblur = () => {
        this.save();
        onChange();
      };
      field.oninput = () => {
        clearTimeout(this.#timer);
        this.#typing = field;
        this.#timer = setTimeout(() => (this.save(), onChange()), TYPING_PAUSE_MS);
        onChange();
      };
      field.onkeydown = (event) => {
        if (event.isComposing || !["Escape", "Tab"].includes(event.key)) return;
        event.preventDefault();
        if (event.key === "Escape") field.blur();
        else fields.find((other) => other !== field).focus();
      };
    }
  }

  get unsaved() {
    return Boolean(this.#typing);
  }

  get hasFocus() {
    return this.#shown.has(document.activeElement);
  }

  // A field follows the saved note even while it has the focus, since another tab may add to it.
  show(form) {
    for (const [field, label] of [[$("label-note"), form.label], [$("trace-note")]]) {
      field.readOnly = Boolean(this.store.warnings.closed);
      if (field === this.#typing) continue;
      const base = form.noteOn(label);
      this.#shown.set(field, { form, label, base });
      if (field.value !== base) field.value = base;
    }
  }

  save() {
    const field = this.#typing;
    if (!field) return;
    clearTimeout(this.#timer);
    this.#typing = undefined;
    const { form, label, base } = this.#shown.get(field);
    const text = field.value.toWellFormed();
    const obstacle =
      this.store.warnings.closed ||
      (form.noteOn(label) !== base && "The saved note changed while you typed.");
    if (obstacle) this.store.refuse(`${obstacle} Your text was not saved: “${text}”`);
    else form.note(label, text);
  }
}
