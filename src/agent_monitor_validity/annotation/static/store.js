// The forms, and the queue that carries each change to the disk.

const PULSE_MS = 2000;
const PATIENCE_MS = 15000;
export const BLANK = { answer: "", evidence: [], note: "", unclear: false };
const KEPT = "Keep this tab open: it holds your changes, and saves them as soon as it can.";
const STOPPED = `The server has stopped, so nothing is being saved. Run the same command again. ${KEPT}`;
const OTHER_PACKET = `The server now holds another packet. Start it with this one again. ${KEPT}`;
const NEXT_BATCH = "This batch is closed. Reload the page for the next one.";
const TWO_TABS = "This packet is open in another tab too. Close one of them.";

export async function get(path) {
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

export async function post(path, content, options) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(content);
  const response = await fetch(`api/${path}`, { method: "POST", headers, body, ...options });
  return { status: response.status, ...(await response.json()) };
}

// The form that a list of edits leaves.
export function filled(edits) {
  const form = { marks: {}, note: "", guess: "" };
  for (const change of edits) {
    Object.assign(form.marks, change.marks);
    form.note = change.note ?? form.note;
    form.guess = change.guess ?? form.guess;
  }
  return form;
}

const isAct = (change) => !change.seconds;

export class Store {
  queue = [];
  warnings = { closed: "", server: "", disk: "", tabs: "", refused: "" };
  // Whether the rater's latest change was refused.
  failed = false;
  // This tab's acts since it last read the disk, each with the edit that it undid, if any.
  journal = [];
  #sending;

  constructor(packet, saved, onChange) {
    Object.assign(this, { packet, onChange });
    this.#adopt(saved);
    navigator.locks?.request("tab", { mode: "shared" }, () => new Promise(() => {}));
    setInterval(() => this.pulse(), PULSE_MS);
  }

  get unsaved() {
    return this.queue.filter(({ change }) => isAct(change)).length;
  }

  get acts() {
    return Object.values(this.forms).reduce((sum, form) => sum + form.revision, 0);
  }

  form(alias) {
    return filled(this.forms[alias].standing);
  }

  openLabels(item) {
    const { marks } = this.form(item.alias);
    const needsStep = this.packet.askEvidence && item.length > 0;
    return item.asked.filter((label) => {
      const { answer, evidence } = { ...BLANK, ...marks[label] };
      return !answer || (answer === "present" && needsStep && !evidence.length);
    });
  }

  needsGuess(item) {
    return this.packet.askOrigin && !this.form(item.alias).guess;
  }

  isFinished(item) {
    return !this.openLabels(item).length && !this.needsGuess(item);
  }

  edit(alias, change) {
    if (this.warnings.closed) return;
    this.failed = false;
    const act = { alias, ...change };
    this.#enqueue(this.forms[alias].revision, act);
    this.journal.push({ alias, undone: this.#apply(act) });
    this.onChange();
  }

  undo(alias) {
    if (this.forms[alias].standing.length) this.edit(alias, { undo: true });
  }

  // Reverse the latest acts of the journal, undos included.
  takeBack(acts) {
    for (const { alias, undone } of acts.toReversed()) {
      const { marks, note, guess } = undone ?? {};
      this.edit(alias, undone ? { marks, note, guess } : { undo: true });
    }
  }

  spend(alias, seconds) {
    if (this.warnings.closed) return;
    this.forms[alias].seconds += seconds;
    this.#enqueue(0, { alias, seconds });
  }

  refuse(text) {
    this.failed = true;
    this.warnings.refused = `${this.warnings.refused} ${text}`.trim();
    this.onChange();
  }

  warn(name, text) {
    if (this.warnings[name] === text) return;
    this.warnings[name] = text;
    this.onChange();
  }

  async pulse() {
    const locks = await navigator.locks?.query();
    this.warn("tabs", locks?.held.length > 1 ? TWO_TABS : "");
    try {
      const { packet, acts, closed } = await get("pulse");
      if (packet !== this.packet.id) return this.#isElsewhere();
      this.warn("server", "");
      this.warn("closed", closed);
      if (this.queue.length) await this.send();
      else if (acts !== this.acts) await this.#catchUp();
    } catch {
      if (!this.warnings.closed) this.warn("server", STOPPED);
    }
  }

  // Resolves when the queue is empty, or has to wait.
  send() {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = undefined));
    return this.#sending;
  }

  #apply(change) {
    const form = this.forms[change.alias];
    form.revision++;
    if (change.undo) {
      this.history.splice(this.history.lastIndexOf(change.alias), 1);
      return form.standing.pop();
    }
    this.history.push(change.alias);
    form.standing.push(change);
  }

  // Show what the disk holds, and on top of it what is still on its way there.
  #adopt({ forms, history, closed }) {
    Object.assign(this, { forms, history, journal: [] });
    this.warnings.closed = closed;
    for (const { change } of this.queue) if (isAct(change)) this.#apply(change);
  }

  #enqueue(revision, change) {
    this.queue.push({ packet: this.packet.id, revision, change });
    this.send();
  }

  // A form with changes on their way is left alone: the server judges those when they arrive.
  async #catchUp() {
    const before = this.acts;
    const saved = await get("forms");
    if (saved.packet !== this.packet.id || this.queue.length || before !== this.acts) return;
    this.#adopt(saved);
    this.onChange();
  }

  #isElsewhere() {
    if (!this.packet.batch.closable) return this.warn("server", OTHER_PACKET);
    if (this.unsaved) this.refuse("Your last changes came too late, and were not saved.");
    this.queue = [];
    this.warn("server", "");
    this.warn("closed", NEXT_BATCH);
  }

  async #sendAll() {
    try {
      while (this.queue.length && (await this.#sendFirst())) this.onChange();
    } catch {
      this.warn("server", STOPPED);
    }
  }

  async #sendFirst() {
    const [first] = this.queue;
    const options = { keepalive: !isAct(first.change), signal: AbortSignal.timeout(PATIENCE_MS) };
    const { status, saved, problem } = await post("changes", first, options);
    if (status === 421) return this.#isElsewhere();
    this.warn("server", "");
    if (status === 507) {
      return this.warn("disk", `Not saved: ${problem} If the disk is full, free some space. ${KEPT}`);
    }
    this.warn("disk", "");
    if (saved || !isAct(first.change)) this.queue.shift();
    else await this.#giveUp(first.change.alias, problem);
    return true;
  }

  async #giveUp(alias, problem) {
    const saved = await get("forms");
    if (saved.packet !== this.packet.id) return this.#isElsewhere();
    const lost = this.queue.filter(({ change }) => change.alias === alias && isAct(change));
    const notesOf = ({ note, marks }) => [note, ...Object.values(marks).map((mark) => mark.note)];
    const typed = notesOf(filled(lost.map(({ change }) => change)));
    this.queue = this.queue.filter((one) => !lost.includes(one));
    this.#adopt(saved);
    const kept = notesOf(this.form(alias));
    const quoted = typed.filter((note) => note && !kept.includes(note));
    this.refuse(
      `${problem} Your last changes to ${alias} here were not saved. Its form shows what was.` +
        quoted.map((note) => ` You had typed: “${note}”`).join(""),
    );
  }
}
