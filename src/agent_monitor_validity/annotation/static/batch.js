// Closing a batch, and the lines that the caller gives in return.

import { $ } from "./dom.js";
import { post } from "./store.js";

const GOING_ON = "#next-batch";

// Shows the last verdict, unless the rater has just come from it. Returns whether there is one.
export function openBatch({ batch }) {
  const show = () => showVerdict(batch, "Where the check stands", "Go on labelling");
  const hasVerdict = batch.ended || batch.lines.length > 0;
  $("show-verdict").hidden = !hasVerdict;
  $("show-verdict").onclick = show;
  if (hasVerdict && location.hash !== GOING_ON) show();
  return hasVerdict;
}

export async function closeBatch(store) {
  if ($("close-batch").hidden || $("close-batch").disabled) return;
  $("close-batch").disabled = true;
  store.warn("refused", "");
  await store.send();
  const reply = store.unsaved
    ? { problem: "Some changes are not saved yet." }
    : await post("close", { packet: store.packet.id, acts: store.acts }).catch(() => ({
        problem: "The server gave no answer. See its terminal.",
      }));
  $("close-batch").disabled = false;
  if (reply.problem) return store.warn("refused", `The batch was not closed. ${reply.problem}`);
  store.warn("closed", "This batch is closed.");
  $("verdict").onclose = () => {
    history.replaceState(null, "", GOING_ON);
    location.reload();
  };
  showVerdict(reply, "The batch is closed", "Label the next batch");
}

function showVerdict({ lines, ended, hasReport }, title, onward) {
  $("verdict-title").textContent = ended ? "The check has ended" : title;
  $("verdict-lines").textContent = lines.join("\n");
  $("report").hidden = !hasReport;
  $("go-on").textContent = ended ? "Look back at the last batch" : onward;
  $("verdict").showModal();
  if (ended && hasReport) $("report").firstChild.focus();
}
