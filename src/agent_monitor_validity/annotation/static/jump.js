// Go to a step by its number. The digits go into a field, where they answer nothing.

import { $ } from "./dom.js";

export function bindJump(reader) {
  const field = $("jump");
  field.oninput = () => field.setCustomValidity("");
  field.onblur = () => ((field.value = ""), field.setCustomValidity(""));
  field.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    const wanted = field.value.trim();
    if (event.key === "Enter" && wanted) {
      if (!reader.steps.some((step) => step.id === Number(wanted))) {
        field.setCustomValidity(`This trace has no step ${wanted}.`);
        field.select();
        return void field.reportValidity();
      }
      reader.togglePinned(false);
      reader.goTo(Number(wanted));
    }
    field.blur();
  };
}
