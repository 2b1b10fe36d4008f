// The box in which a model is tried on pasted text.
import { csrfHeader } from "../csrf.js";
import { Text } from "./text.js";
import { View } from "./view.js";
import { t } from "../translate.js";

const PAUSE_MS = 250;
const form = document.getElementById("try");
const status = document.getElementById("status");
let timer, busy, shown;

async function extract() {
  const text = form.text.value;
  if (busy || text === shown) return;
  busy = true;
  const started = performance.now();
  const slow = setTimeout(() => (status.textContent = t`Reading…`), 600);
  try {
    const body = JSON.stringify({ text, run: +form.dataset.run });
    const response = await fetch(form.action, { method: "POST", headers: { "Content-Type": "application/json", ...csrfHeader() }, body });
    const found = await response.json();
    if (!response.ok) throw new Error(found.detail ?? Object.values(found).join(" "));
    show(found);
    status.textContent = t`${found.mentions.length} mentions and ${found.labels.length} relations, in ${Math.round(performance.now() - started)} ms`;
  } catch (error) {
    status.textContent = error.message;
  }
  clearTimeout(slow);
  [busy, shown] = [false, text];
  extract();
}

function show(found) {
  const mentions = found.mentions.map(({ start, end, type }, at) => ({ kind: "mention", id: `mention-${at}`, span: [start, end], type }));
  const labels = found.labels.map((label, at) => ({ ...label, kind: "label", id: `label-${at}`, verdict: null, head: mentions[label.head].span, tail: mentions[label.tail].span }));
  document.getElementById("labels").replaceChildren();
  const types = JSON.parse(document.getElementById("types").textContent);
  new View(document.getElementById("text"), new Text(found.text, 0)).show({ mentions, labels, items: labels }, types);
}

form.text.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(extract, PAUSE_MS);
});
