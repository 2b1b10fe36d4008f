// The review screen's commands, by key and by mouse. Each takes effect at once; saving follows.
import { Deck, fetchFragment } from "./deck.js";
import { showError } from "./notice.js";
import { outbox } from "./outbox.js";
import { DependencyPath } from "./path.js";
import { Picker } from "./picker.js";
import { isTodo, rowsOf, setState, Stage, stateOf } from "./stage.js";
import { WordWeights } from "./words.js";
import { t } from "./translate.js";

const KEYS = {
  a: "right", x: "wrong", 1: "suggestion", r: "other", f: "reverse", b: "badMention", s: "unsure",
  enter: "accept", "shift+a": "allRight", "shift+x": "allWrong", p: "pattern", z: "undo",
  j: "down", arrowdown: "down", k: "up", arrowup: "up", n: "skip", arrowright: "skip", arrowleft: "back",
  "]": "nextPage", "[": "previousPage", c: "context", w: "words", "shift+w": "nextWords", d: "path", e: "edit", m: "comment", "/": "search", "?": "help",
};
const REPEATABLE = ["down", "up"];
const HARMLESS = ["undo", "skip", "back", "nextPage", "previousPage", "context", "words", "path"];
const REMEMBERED = 500;

const screen = document.getElementById("review");
const audit = +screen.dataset.audit || undefined;
const deck = new Deck(screen.dataset.url, document.getElementById("first-cards").content);
const picker = new Picker(document.getElementById("picker"));
const help = document.getElementById("keys");
const stage = new Stage();
const path = new DependencyPath(screen, stage);
const words = new WordWeights(screen, stage);
const visited = []; // Cards in the order they were shown, one for each page of a bag.
const decisions = []; // What can be undone.
let position = -1; // In `visited`.
let waitingKeys = null; // While a card loads, the keys typed meanwhile.

function visit(card, row) {
  if (card && !visited.includes(card)) visited.push(card);
  visited.splice(0, visited.length - REMEMBERED);
  position = card ? visited.indexOf(card) : visited.length;
  stage.show(card ?? null, row);
}

/** Keys wait for the card, then take effect in order. If it fails they are dropped, not misplaced. */
async function whileLoading(load) {
  waitingKeys = [];
  stage.wait();
  let keys = waitingKeys;
  try {
    visit(await load());
  } catch (error) {
    showError([t`The next sentences could not be loaded (${error.message}).`, keys.length ? t`The keys you typed meanwhile were ignored.` : "", t`Press N to try again.`].join(" "));
    visit(visited[position] ?? visited.at(-1));
    keys = [];
  }
  waitingKeys = null;
  for (const key of keys) press(key, true);
}

function nextBag() {
  const key = stage.card?.dataset.key;
  const later = visited.slice(position + 1).find((card) => card.dataset.key !== key && !(audit && !rowsOf(card).some(isTodo)));
  if (later) return visit(later);
  const take = () => {
    // A verdict on identical text may have settled a card that was fetched ahead.
    while (deck.upcoming.length && !rowsOf(deck.upcoming[0]).some(isTodo)) deck.take();
    return deck.ready;
  };
  // An audit counts only when complete, so what was skipped comes round again.
  const skipped = () => (audit ? visited.find((card) => rowsOf(card).some(isTodo)) : undefined);
  if (take()) return visit(deck.take() ?? skipped());
  whileLoading(async () => {
    while (!take()) await deck.load();
    return deck.take() ?? skipped();
  });
}

const visitedPage = (card, number) => visited.find(({ dataset }) => dataset.claim === card.dataset.claim && +dataset.page === number);

/** The next page of this bag with work on it, starting over after the last. */
function pageToDo(card) {
  const pages = card.dataset.pagesToDo.split(" ").filter(Boolean).map(Number);
  const open = pages.filter((number) => !visitedPage(card, number) || rowsOf(visitedPage(card, number)).some(isTodo));
  return open.find((number) => number > card.dataset.page) ?? open[0];
}

function turnTo(number) {
  const { card } = stage;
  if (!card || number < 1 || number > card.dataset.pages) return;
  const known = visitedPage(card, number);
  if (known) visit(known);
  else whileLoading(() => deck.page(card, number));
}

function advance() {
  const { rows, row, card } = stage;
  const next = rows.slice(rows.indexOf(row)).find(isTodo) ?? rows.find(isTodo);
  if (next) stage.focus(next);
  else if (pageToDo(card)) turnTo(pageToDo(card));
  else nextBag();
}

function decide(rows, verdictOf, bulk = false) {
  if (!rows[0]) return;
  const verdicts = rows.map((row) => ({ id: `label-${row.dataset.label}`, ...verdictOf(row) }));
  decisions.push({ token: outbox.decide(verdicts, bulk, audit, +stage.card.dataset.seen || undefined), card: stage.card, before: rows.map((row) => [row, stateOf(row)]) });
  rows.forEach((row, at) => setState(row, { outcome: verdicts[at].verdict, target: verdicts[at].relation, author: t`you` }));
  advance();
}

function takeBack(decision) {
  decisions.splice(decisions.indexOf(decision), 1);
  for (const [row, state] of decision.before) setState(row, state);
}

const judge = (verdict, rest) => decide([stage.row], () => ({ verdict, ...rest }));
const judgeAll = (verdict) => decide(stage.open, () => ({ verdict }), true);
const move = (step) => stage.focus(stage.rows[stage.rows.indexOf(stage.row) + step] ?? stage.row);

function relabel(relation, reversed) {
  if (reversed && relation !== "NA") judge("reversed", { relation });
  else if (relation === stage.card?.dataset.relation) judge("right");
  else if (relation) judge("other", { relation });
}

const asSuggested = ({ dataset }) => ({ verdict: "reversed" in dataset ? "reversed" : "other", relation: dataset.suggestion, suggested: true });
const asFlagged = (row) => (row.dataset.flag === "wrong" && row.dataset.suggestion ? asSuggested(row) : { verdict: row.dataset.flag, suggested: true });

const commands = {
  right: () => judge("right"),
  wrong: () => judge("wrong"),
  badMention: () => judge("bad_mention"),
  unsure: () => judge("unsure"),
  suggestion: () => stage.row?.dataset.suggestion && decide([stage.row], asSuggested),
  other: () => stage.row && picker.open(t`Which relation does the sentence state?`, stage.card.dataset.relation, relabel),
  reverse() {
    if (stage.card?.dataset.relation === "NA") picker.open(t`Which relation holds from tail to head?`, "NA", (name) => relabel(name, true));
    else if (stage.card && !("symmetric" in stage.card.dataset)) judge("reversed");
  },
  accept: () => (stage.flagged.length ? decide(stage.flagged, asFlagged, true) : audit || nextBag()),
  allRight: () => judgeAll("right"),
  allWrong: () => judgeAll("wrong"),
  pattern: () => document.querySelector("#alike a")?.click(),
  undo() {
    const decision = decisions.at(-1);
    if (!decision) return showError(t`There is nothing to undo on this page. Earlier verdicts can be undone under History.`);
    outbox.undo(decision.token);
    takeBack(decision);
    visit(decision.card, decision.before[0][0]);
  },
  down: () => move(1),
  up: () => move(-1),
  skip: nextBag,
  back: () => position > 0 && visit(visited[position - 1]),
  nextPage: () => turnTo(+stage.card?.dataset.page + 1),
  previousPage: () => turnTo(+stage.card?.dataset.page - 1),
  async context() {
    const { row } = stage;
    if (!row || row.querySelector(".context")) return row?.querySelector(".context").remove();
    try {
      const text = await fetchFragment(`${screen.dataset.url}context/${row.dataset.label}/`);
      if (!row.querySelector(".context")) row.querySelector(".sentence").after(text);
    } catch (error) {
      showError(t`The surrounding text could not be loaded (${error.message}).`);
    }
  },
  words: () => audit || words.toggle(),
  path: () => audit || path.toggle(),
  nextWords: () => words.next(),
  edit: () => stage.row?.querySelector("a.edit")?.click(),
  comment: () => stage.row?.querySelector("a.comments")?.click(),
  search: () => document.getElementById("search").select(),
  help: () => help.showModal(),
};

/** Returns whether the key was used. */
function press(event, waited = false) {
  if (waitingKeys) return event.repeat || waitingKeys.push(event);
  if (picker.isOpen) return picker.press(event, waited);
  const key = event.key.toLowerCase();
  const command = KEYS[event.shiftKey && /^([a-z]|enter)$/.test(key) ? `shift+${key}` : key];
  // A key that is held down must not decide sentences that nobody has read.
  if (event.repeat && !REPEATABLE.includes(command)) return Boolean(command);
  if (command) commands[command]();
  else if (picker.withKey(key)) relabel(picker.withKey(key));
  return Boolean(command);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || help.open) return;
  if (!picker.isOpen && event.target.closest("input, select, textarea")) return event.key === "Escape" && event.target.blur();
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  if (press(event)) event.preventDefault();
});

screen.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-command]");
  // The second click of a double click would land on a sentence that nobody has read.
  if (waitingKeys || (button && detail > 1 && !HARMLESS.includes(button.dataset.command))) return;
  if (button) {
    if (detail) button.blur(); // After a mouse click, Enter is the screen's again.
    commands[button.dataset.command]();
  } else if (target.closest(".row") && target.closest(".row") !== stage.row) stage.focus(target.closest(".row"));
});

// One verdict can settle other labels too. The server's word on them is taken once it has heard all.
// An audit asks about each label anyway.
let outcomes = {};
outbox.addEventListener("saved", ({ detail }) => audit || Object.assign(outcomes, detail.outcomes));
outbox.addEventListener("empty", () => {
  for (const row of [...visited.slice(-20), ...deck.upcoming.filter((card) => card.dataset.seen)].flatMap(rowsOf)) {
    const outcome = outcomes[`label-${row.dataset.label}`] ?? row.dataset.outcome;
    if (outcome !== row.dataset.outcome) setState(row, { outcome, todo: !outcome });
  }
  outcomes = {};
});
outbox.addEventListener("refused", ({ detail }) => decisions.filter(({ token }) => token === detail.token).forEach(takeBack));

nextBag();
