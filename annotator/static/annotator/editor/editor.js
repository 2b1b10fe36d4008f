// The editor's commands. It has no modes: a key does what fits the selected text, mention, pair or label.
import { showError } from "../notice.js";
import { byName, choose, isChoosing } from "./chooser.js";
import { element } from "./elements.js";
import { inSentences, place, Sheet, stands } from "./sheet.js";
import { Text } from "./text.js";
import { showPalette, View } from "./view.js";
import { t } from "../translate.js";

const DIGITS = "1234567890";
const screen = document.getElementById("editor");
const help = document.getElementById("keys");
const first = JSON.parse(document.getElementById("sheet").textContent);
const text = new Text(first.text, first.start);
const view = new View(document.getElementById("text"), text);
const sheet = new Sheet(screen.dataset.url, first, redraw);

let picked = []; // The ids of what was clicked: a label, a mention, or a head and a tail.
let hovered = null;
let exact = false; // Whether Alt was held while selecting.
let cursor = 0; // The offset from which the next suggestion is sought.

const itemWith = (id) => sheet.items.find((item) => item.id === id);
const suggestions = () => sheet.items.filter((item) => item.suggested);
const nextSuggestion = () => suggestions().find((item) => place(item) >= cursor) ?? suggestions()[0];
const quoted = (span) => element("b", { dir: "auto" }, text.words(sheet.mentionAt(span) ?? { span }).slice(0, 80));
const apart = (head, tail) => (sheet.sentencesApart(head, tail) ? `, ${inSentences(sheet.sentencesApart(head, tail))}` : "");

function selectedSpan() {
  const units = view.lines.selected();
  return units && text.span(...units, exact ? null : new Set(sheet.state.mentions.flatMap(({ span }) => span)));
}

function edit(...edits) {
  const before = picked;
  picked = [];
  if (sheet.edit(...edits)) getSelection().removeAllRanges();
  else picked = before;
}

/** The edit that makes a suggested mention a real one, if it is one. */
function adopting(span) {
  const mention = sheet.mentionAt(span);
  return mention.suggested ? [{ do: "mark", span, type: mention.type, suggested: true }] : [];
}

function accepting(item) {
  if (item.kind === "mention") return [{ do: "mark", span: item.span, type: item.type, suggested: Boolean(item.suggested) }];
  const { head, tail, relation } = item;
  return [...adopting(head), ...adopting(tail), { do: "judge", head, tail, relation, suggested: Boolean(item.suggested) }];
}

function removing({ kind, span, head, tail, relation, suggested }) {
  if (kind === "label") return { do: "judge", head, tail, relation, verdict: "wrong" };
  // To dismiss another type for a mention is to confirm the one that it has.
  const own = sheet.mentionAt(span);
  if (own.suggested) return { do: "delete", span };
  return suggested ? { do: "mark", span, type: own.type } : { do: "delete", span, was: own.type };
}

function resize(mention, to) {
  if (!to || `${to}` === `${mention.span}`) return;
  if (sheet.mentionAt(to) && !sheet.mentionAt(to).suggested) return showError(t`“${text.slice(to)}” is a mention already.`);
  edit(...adopting(mention.span), { do: "resize", span: mention.span, to });
  pick([`mention-${to}`]);
}

function link({ span, entity }) {
  const to = (id, name) => () => edit(...adopting(span), { do: "link", span, entity: id, name });
  choose(t`Link to an entity`, text.slice(span), async (typed) => {
    const response = await fetch(`${screen.dataset.entities}?${new URLSearchParams({ search: typed.slice(0, 200) })}`).catch(() => null);
    const options = (response?.ok ? await response.json() : []).map(({ id, name, type }) => ({ title: name, note: `${id} ${type}`, choose: to(id, name) }));
    return entity ? [...options, { title: t`No entity`, note: t`instead of ${entity.name}`, choose: to("") }] : options;
  });
}

function typeChoices(span, was) {
  const mark = (type) => edit({ do: "mark", span, type, was });
  const { types } = sheet.state;
  return [
    ...types.slice(0, DIGITS.length).map((type, at) => ({ key: DIGITS[at], title: type, classes: `hue-${at % 8}`, run: () => mark(type) })),
    { key: "R", title: types.length ? t`Other type…` : t`Name a type…`, run: () => choose(t`Which type of mention?`, "", byName(types, mark)) },
  ];
}

function relationChoices(head, tail, take) {
  const { relations } = sheet.state;
  const choice = ({ key, name, guideline }) => {
    const objection = sheet.beyondRange(head, tail) || sheet.objection(name, sheet.mentionAt(head).type, sheet.mentionAt(tail).type);
    return { key, title: name, classes: objection && "unfit", hint: objection || guideline, run: () => take(name) };
  };
  const names = relations.map(({ name }) => name);
  return [
    ...relations.filter(({ key }) => key).sort((a, b) => DIGITS.indexOf(a.key) - DIGITS.indexOf(b.key)).map(choice),
    { key: "R", title: names.length ? t`Other relation…` : t`Name a relation…`, run: () => choose(t`Which relation?`, "", byName(names, take)) },
  ];
}

function decisions(item) {
  const decide = (edits) => () => {
    cursor = place(item);
    edit(...edits());
    if (item.suggested && nextSuggestion()) view.reveal(nextSuggestion());
  };
  const isOpen = item.suggested || item.doubted || (item.kind === "label" && item.verdict !== "right");
  return [
    ...(isOpen ? [{ key: "A", title: item.suggested ? t`Accept` : t`Confirm`, run: decide(() => accepting(item)) }] : []),
    ...(item.kind === "mention" || stands(item) ? [{ key: "X", title: item.suggested ? t`Dismiss` : t`Delete`, run: decide(() => [removing(item)]) }] : []),
  ];
}

function onText(span) {
  const overlap = ({ span: [start, end] }) => (Math.min(end, span[1]) - Math.max(start, span[0])) / (Math.max(end, span[1]) - Math.min(start, span[0]));
  const near = sheet.mentions.filter((mention) => overlap(mention) > 0 && `${mention.span}` !== `${span}`).sort((a, b) => overlap(b) - overlap(a));
  const mention = near.find(({ id }) => picked.includes(id)) ?? near[0];
  const resizing = mention ? [{ key: "E", title: t`Resize “${text.slice(mention.span).slice(0, 30)}” to this`, run: () => resize(mention, span) }] : [];
  return [t`Mark ${quoted(span)} as`, [...typeChoices(span), ...resizing]];
}

function onMention(mention) {
  const { span, entity } = mention;
  const own = sheet.mentionAt(span);
  const moves = { "[": [0, -1], "]": [0, 1], "⇧ARROWLEFT": [1, -1], "⇧ARROWRIGHT": [1, 1] };
  return [
    [quoted(span), entity ? t` is linked to ${entity.name} (${entity.id}).` : "", t` Click a second mention to relate them.`],
    [
      ...typeChoices(span, own.suggested ? undefined : own.type),
      { key: "L", title: t`Link…`, run: () => link(mention) },
      ...decisions(mention),
      ...Object.entries(moves).map(([key, move]) => ({ key, run: () => resize(own, text.moved(span, ...move)) })),
    ],
  ];
}

function onPair(head, tail) {
  const relate = (relation) => edit(...adopting(head), ...adopting(tail), { do: "judge", head, tail, relation, create: true });
  return [t`From ${quoted(head)} to ${quoted(tail)}${apart(head, tail)}`, [...relationChoices(head, tail, relate), { key: "F", title: t`Swap`, run: () => pick(picked.toReversed()) }]];
}

function onLabel(label) {
  const { head, tail, relation } = label;
  const judge = (verdict) => edit(...adopting(head), ...adopting(tail), { do: "judge", head, tail, relation, ...verdict });
  const reversing = sheet.relation(relation).symmetric ? [] : [{ key: "F", title: t`Reverse`, run: () => judge({ verdict: "reversed" }) }];
  const relabel = (to) => judge(to === relation ? {} : { verdict: "other", to, create: true });
  return [[quoted(head), ` ${relation} `, quoted(tail), apart(head, tail)], [...relationChoices(head, tail, relabel), ...reversing, ...decisions(label)]];
}

function atRest() {
  const next = nextSuggestion();
  if (!next) return [[t`Select text to mark a mention. Click two mentions to relate them.`], []];
  const what = next.span ? [quoted(next.span), next.type ? t` as ${next.type}` : t` as a mention`] : [quoted(next.head), ` ${next.relation} `, quoted(next.tail)];
  return [[t`Suggested: `, ...what], decisions(next)];
}

/** What is being asked, and the choices. Those without a title are keys only. */
function situation() {
  const [span, [one, other]] = [selectedSpan(), picked.map(itemWith)];
  if (span) return onText(span);
  if (other) return onPair(one.span, other.span);
  return one ? (one.span ? onMention : onLabel)(one) : atRest();
}

function acceptAll() {
  const shown = suggestions().filter((item) => (item.span ? [item.span] : [item.head, item.tail]).every((span) => view.isOnScreen(span)));
  // What would overrule a person's mention is decided one at a time.
  const fresh = shown.filter(({ span }) => !span || sheet.mentionAt(span).suggested);
  const edits = new Map(fresh.flatMap(accepting).map((one) => [JSON.stringify(one), one]));
  if (edits.size) edit(...edits.values());
}

function step(by) {
  const items = suggestions().length ? suggestions() : sheet.items;
  const at = items.indexOf(itemWith(picked.at(-1)) ?? nextSuggestion());
  const item = items.at(at < 0 ? Math.min(by, 0) : (at + by) % items.length);
  if (item) pick([item.id]), view.reveal(item);
}

const follow = (id) => document.getElementById(id)?.click();
const commands = {
  "⇧A": acceptAll,
  Z: () => sheet.undo(),
  "⇧Z": () => sheet.redo(),
  J: () => step(1),
  K: () => step(-1),
  ARROWRIGHT: () => selectBeside(1),
  ARROWLEFT: () => selectBeside(-1),
  "⇧ARROWRIGHT": () => selectedSpan() && select(text.moved(selectedSpan(), 1, 1)),
  "⇧ARROWLEFT": () => selectedSpan() && select(text.moved(selectedSpan(), 1, -1)),
  " "() {
    const [span, size] = [selectedSpan(), ({ span: [start, end] }) => end - start];
    const [mention] = sheet.mentions.filter(({ span: own }) => span && own[0] < span[1] && span[0] < own[1]).sort((a, b) => size(a) - size(b));
    if (mention) getSelection().removeAllRanges(), click(mention);
  },
  C: () => edit({ do: "complete", complete: !sheet.state.complete }),
  ENTER() {
    if (document.getElementById("later-part")) return follow("later-part");
    edit({ do: "complete", complete: true });
    follow("next");
  },
  N: () => follow("next"),
  async S() {
    screen.ariaBusy = true;
    await sheet.suggest().catch((error) => showError(error.message));
    screen.ariaBusy = null;
  },
  ESCAPE: () => (getSelection().removeAllRanges(), pick([])),
  "?": () => help.showModal(),
};

let lastSelected;

function select(span) {
  if (!span) return;
  exact = true;
  view.lines.select((lastSelected = span));
}

const selectBeside = (step) => select(text.wordBeside(selectedSpan() ?? itemWith(picked.at(-1))?.span ?? lastSelected, step));

/** A second mention makes a pair. */
function click(item) {
  const [head, tail] = picked.map(itemWith);
  const pairs = item?.span && head?.span && !tail && `${head.span}` !== `${item.span}`;
  pick(pairs ? [head.id, item.id] : item ? [item.id] : []);
}

function pick(ids) {
  picked = ids;
  showSituation();
}

function showLights() {
  const items = (hovered && !picked.length ? [hovered] : picked).map(itemWith).filter(Boolean);
  const spans = items.flatMap(({ span }) => (span ? [`${span}`] : []));
  const related = sheet.labels.filter(({ head, tail }) => spans.includes(`${head}`) || spans.includes(`${tail}`));
  const ends = items.flatMap(({ head, tail }) => (head ? [sheet.mentionAt(head), sheet.mentionAt(tail)] : []));
  const lit = picked.length ? items : [...items, nextSuggestion()].filter(Boolean);
  view.light(lit.map(({ id }) => id), [...related, ...ends].map(({ id }) => id), items.length > 0);
}

function showSituation() {
  const [prompt, choices] = situation();
  showPalette(prompt, choices.filter(({ title }) => title));
  showLights();
}

function redraw() {
  picked = picked.filter(itemWith);
  view.show(sheet, sheet.state.types, (name) => sheet.relation(name).symmetric);
  const [{ complete }, open] = [sheet.state, suggestions().length];
  document.getElementById("complete").checked = complete;
  document.querySelector("[data-key='⇧A']").hidden = !open;
  document.getElementById("finish").textContent = open && !complete ? (open > 1 ? t`Complete without ${open} suggestions` : t`Complete without 1 suggestion`) : t`Complete, and next`;
  showSituation();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || help.open || isChoosing() || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  let key = event.key.toUpperCase();
  if (event.ctrlKey || event.metaKey) {
    if (!["Z", "Y"].includes(key)) return;
    key = key === "Y" || event.shiftKey ? "⇧Z" : "Z";
  } else if (event.shiftKey && /^([A-Z]|ARROW\w+)$/.test(key)) key = `⇧${key}`;
  if ((event.altKey && key.length > 1) || (["ENTER", " "].includes(key) && event.target.closest("a, button, summary, input"))) return;
  key = { DELETE: "X", BACKSPACE: "X" }[key] ?? key;
  const run = situation()[1].find((choice) => choice.key === key)?.run ?? commands[key];
  if (!run) return;
  event.preventDefault();
  // A key that is held down must not decide what nobody has read.
  if (!event.repeat || /^[JK[\]]$|ARROW/.test(key)) run();
});

const itemUnder = (event) => itemWith(event.target.closest("[data-id]:not(.box)")?.dataset.id) ?? view.mentionUnder(event, sheet.mentions);

screen.addEventListener("mousedown", (event) => {
  exact = event.altKey;
  // A click on a button must leave the text selected, and one on a tag must not select any.
  if (event.target.closest("button")) event.preventDefault();
  if (event.target.closest("[data-id]")) event.preventDefault(), getSelection().removeAllRanges();
});

screen.addEventListener("click", (event) => {
  const key = event.target.closest("[data-key]")?.dataset.key;
  if (key) return event.target.blur(), commands[key]();
  if (!event.target.closest("#text, #labels") || selectedSpan()) return;
  const item = itemUnder(event);
  click(item);
  if (event.target.closest("#labels") && item) view.reveal(item);
});

screen.addEventListener("mousemove", (event) => {
  const id = event.buttons ? null : itemUnder(event)?.id;
  if (id === hovered) return;
  hovered = id;
  view.container.classList.toggle("points", Boolean(id));
  showLights();
});

document.addEventListener("selectionchange", () => isChoosing() || showSituation());
new ResizeObserver(() => requestAnimationFrame(() => view.fit() && redraw())).observe(view.container);

redraw();
const asked = screen.dataset.at.split("-").map(Number);
const sought = sheet.labels.find(({ head, tail }) => `${head},${tail}` === `${asked}`) ?? sheet.mentionAt(asked.slice(0, 2));
if (sought) pick([sought.id]);
if (asked[0] >= text.start && asked[1] <= text.end) view.lines.boxes(asked.slice(0, 2))[0].line.block.scrollIntoView({ block: "center" });
