// Accepting and banning a round's pairs and patterns. Each decision shows at once, and is saved in order.
import { csrfHeader } from "./csrf.js";
import { showError } from "./notice.js";
import { t } from "./translate.js";

const FIELDS = { accepted: "accept", banned: "ban", open: "reopen" };
const round = document.getElementById("round");
const onwards = document.getElementById("onwards");
const rows = [...round.querySelectorAll(".proposal")];
const earlier = []; // What can be undone.
let focused = null;
let saving = Promise.resolve();
let unsaved = 0;

function focus(row, scroll = true) {
  if (!row) return;
  focused?.classList.remove("focus");
  (focused = row).classList.add("focus");
  if (scroll) row.scrollIntoView({ block: "nearest" });
}

function show(row, decision) {
  row.dataset.decision = decision;
  for (const button of row.querySelectorAll("[data-decide]")) button.ariaPressed = button.dataset.decide === decision;
}

function save(chosen, decision) {
  const before = chosen.map((row) => row.dataset.decision);
  chosen.forEach((row) => show(row, decision));
  const body = JSON.stringify({ [FIELDS[decision]]: chosen.map((row) => +row.dataset.id) });
  unsaved++;
  saving = saving.then(async () => {
    const response = await fetch(round.dataset.url, { method: "POST", headers: { "Content-Type": "application/json", ...csrfHeader() }, body }).catch(() => null);
    unsaved--;
    if (response?.ok) return true;
    chosen.forEach((row, at) => show(row, before[at]));
    showError(t`That decision was not saved. Check the connection, and give it again.`);
  });
}

function decide(chosen, decision) {
  if (!chosen[0]) return;
  earlier.push([chosen, chosen[0].dataset.decision]);
  save(chosen, decision);
}

const move = (step) => focus(rows[rows.indexOf(focused) + step]);
const decideAndMove = (decision) => () => (decide([focused], decision), move(1));
const commands = {
  a: decideAndMove("accepted"),
  x: decideAndMove("banned"),
  "shift+a": () => decide([...round.querySelectorAll('#pairs [data-decision="open"]')], "accepted"),
  z() {
    const [chosen, decision] = earlier.pop() ?? [];
    if (chosen) save(chosen, decision), focus(chosen[0]);
  },
  n: () => onwards.requestSubmit(),
  j: () => move(1), arrowdown: () => move(1), k: () => move(-1), arrowup: () => move(-1),
};

document.addEventListener("keydown", (event) => {
  const key = `${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
  // A key that is held down must not decide what nobody has read.
  if (event.ctrlKey || event.metaKey || event.altKey || !commands[key] || (event.repeat && /^(shift\+)?[axnz]$/.test(key))) return;
  event.preventDefault();
  commands[key]();
});

round.addEventListener("click", ({ target }) => {
  const [row, wanted] = [target.closest(".proposal"), target.closest("[data-decide]")?.dataset.decide];
  focus(row, false);
  if (wanted) decide([row], row.dataset.decision === wanted ? "open" : wanted);
});

// The next round must know the decision that was given just before.
onwards.addEventListener("submit", async (event) => {
  if (!unsaved) return;
  event.preventDefault();
  event.stopPropagation();
  if (await saving) onwards.requestSubmit(event.submitter);
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

rows.forEach((row) => show(row, row.dataset.decision));
focus(rows.find((row) => row.dataset.decision === "open") ?? rows[0], false);
