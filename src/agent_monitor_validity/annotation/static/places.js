// Where the rater left each trace. The browser keeps this, and may refuse to.

const keyOf = ({ packet, item }) => `${packet.id}/${item.alias}`;

export function recall(form) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(form)));
  } catch {
    return null;
  }
}

export function remember(form, place) {
  try {
    localStorage.setItem(keyOf(form), JSON.stringify(place));
  } catch {
    // The trace then opens at its start.
  }
}
