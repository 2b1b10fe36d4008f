// What is on the review screen: one card, and one sentence in focus.
import { t } from "./translate.js";

const NAMES = { right: t`✓ Right`, wrong: t`✕ Wrong`, other: t`→ Other`, reversed: t`⇄ Reversed`, bad_mention: t`Bad mention`, unsure: t`Unsure`, disputed: t`Disputed` };
const byId = (id) => document.getElementById(id);

export const rowsOf = (card) => (card ? [...card.querySelectorAll(".row")] : []);
export const isTodo = (row) => "todo" in row.dataset;
export const isUnreviewed = (row) => ["", "unsure"].includes(row.dataset.outcome);

export function stateOf({ dataset: { outcome, target, author, todo } }) {
  return { outcome, target, author, todo: todo !== undefined };
}

export function setState(row, { outcome, target = "", author = "", todo = false }) {
  Object.assign(row.dataset, { outcome, target, author });
  row.toggleAttribute("data-todo", todo);
  const name = outcome === "other" && target ? `→ ${target}` : NAMES[outcome];
  Object.assign(row.querySelector(".verdict"), { className: `tag verdict ${outcome}`, textContent: author ? `${name} · ${author}` : name });
}

export class Stage extends EventTarget {
  card = null;
  row = null;
  #seen = new WeakSet();
  #actions = byId("actions").content.firstElementChild;

  constructor() {
    super();
    for (const event of ["scroll", "resize"]) addEventListener(event, () => this.#noteSeen(), { passive: true });
  }

  get rows() {
    return rowsOf(this.card);
  }

  /** What a whole-bag decision applies to. */
  get open() {
    return this.rows.filter((row) => this.#seen.has(row) && isTodo(row) && isUnreviewed(row));
  }

  get flagged() {
    return this.open.filter((row) => row.dataset.flag);
  }

  show(card, row) {
    if (card !== this.card) {
      this.card = card;
      for (const each of this.rows) setState(each, stateOf(each));
      byId("stage").replaceChildren(card ?? "");
      byId("guideline").replaceChildren(card?.querySelector(".guideline").content.cloneNode(true) ?? "");
      scrollTo(0, 0);
    }
    byId("waiting").hidden = true;
    byId("finished").hidden = Boolean(card);
    this.focus(row ?? this.rows.find(isTodo) ?? this.rows[0]);
  }

  wait() {
    this.show(null);
    byId("waiting").hidden = false;
    byId("finished").hidden = true;
  }

  focus(row) {
    this.row?.classList.remove("focus");
    this.row = row;
    byId("alike").replaceChildren(row?.querySelector(".alike")?.content.cloneNode(true) ?? "");
    if (row) {
      row.classList.add("focus");
      const suggestion = this.#actions.querySelector("[data-command=suggestion]");
      suggestion.hidden = !row.dataset.suggestion;
      suggestion.lastChild.textContent = `${"reversed" in row.dataset ? "⇄ " : ""}${row.dataset.suggestion}`;
      this.#actions.querySelector("[data-command=reverse]").hidden = "symmetric" in this.card.dataset;
      row.querySelector(".body").append(this.#actions);
      row.scrollIntoView({ block: "nearest" });
      this.#seen.add(row);
      this.dispatchEvent(new Event("focus"));
    }
    this.#noteSeen();
  }

  #noteSeen() {
    const top = (this.card?.querySelector("header") ?? document.body).getBoundingClientRect().bottom;
    const bottom = document.querySelector(".deck footer").getBoundingClientRect().top;
    for (const row of this.rows) {
      const box = [...row.querySelectorAll(".sentence, .drawing")].find((text) => text.offsetParent).getBoundingClientRect();
      if (box.top >= top - 1 && box.bottom <= bottom) this.#seen.add(row);
    }
    const count = this.flagged.length;
    const rest = this.rows.some((row) => isTodo(row) && !this.#seen.has(row)) || this.card?.dataset.pages > 1 ? "" : t`, next bag`;
    byId("accept-text").textContent = count ? (count > 1 ? t`Accept the ${count} suggestions shown` : t`Accept the suggestion shown`) + rest : t`Next bag`;
  }
}
