// What the editor shows: the text with its arcs, the list beside it, and the keys that apply now.
import { draw } from "./arcs.js";
import { element } from "./elements.js";
import { Lines } from "./lines.js";
import { stands } from "./sheet.js";
import { t } from "../translate.js";

const HUES = 8;
const VERDICTS = { right: "✓", wrong: t`rejected`, other: t`replaced`, reversed: t`reversed`, bad_mention: t`bad mention`, unsure: t`unsure`, disputed: t`disputed` };

export class View {
  #rows = new Map();
  #lit = [];

  constructor(container, text) {
    Object.assign(this, { container, text, lines: new Lines(container, text) });
  }

  /** Returns whether the text had to be wrapped anew. */
  fit() {
    if (this.container.clientWidth === this.lines.width) return false;
    this.lines = new Lines(this.container, this.text);
    return true;
  }

  show({ mentions, labels, items }, types, isSymmetric = () => false) {
    const hue = (type) => (type ? `hue-${Math.max(0, types.indexOf(type)) % HUES}` : "");
    const dressed = (item, name, look) => ({
      ...item,
      title: `${item.doubted ? "! " : ""}${name}${item.suggested ? " ?" : ""}`,
      classes: `${item.kind} ${look} ${item.suggested ? "suggested" : ""} ${item.doubted ? "doubted" : ""}`,
    });
    draw(
      this.lines,
      mentions.map((mention) => dressed(mention, (mention.type || "·") + (mention.entity ? " ↗" : ""), hue(mention.type))),
      labels.filter((label) => stands(label) && !label.beyond).map((label) => ({ ...dressed(label, label.relation, ""), symmetric: isSymmetric(label.relation) })),
    );
    const bySpan = new Map(mentions.toReversed().map((mention) => [`${mention.span}`, mention]));
    const end = (span) => [hue(bySpan.get(`${span}`).type), this.text.words(bySpan.get(`${span}`))];
    this.#list(items.filter(({ kind }) => kind === "label"), end);
  }

  /** Mark the items in focus, and if `dims`, fade the arcs that have nothing to do with them. */
  light(ids, related, dims) {
    for (const lit of this.#lit) lit.classList.remove("focus", "related");
    const find = (id) => [...document.querySelectorAll(`[data-id="${CSS.escape(id)}"]`)];
    const [focused, near] = [ids.flatMap(find), related.flatMap(find)];
    for (const lit of focused) lit.classList.add("focus");
    for (const lit of near) lit.classList.add("related");
    this.#lit = [...focused, ...near];
    this.container.classList.toggle("dims", dims);
  }

  reveal(item) {
    this.lines.boxes(item.span ?? item.tail)[0].line.block.scrollIntoView({ block: "nearest" });
    this.#rows.get(item.id)?.row.scrollIntoView({ block: "nearest", container: "nearest" });
  }

  isOnScreen(span) {
    const { top, bottom } = this.lines.boxes(span)[0].line.block.lastChild.getBoundingClientRect();
    const edge = (selector, side) => document.querySelector(selector).getBoundingClientRect()[side];
    return bottom > edge("nav.top", "bottom") && top < Math.min(innerHeight, edge("#palette", "top"));
  }

  /** The shortest mention under a point of the text. */
  mentionUnder({ target, clientX }, mentions) {
    const block = target.closest(".line");
    if (!block || target.tagName !== "SPAN") return undefined;
    const x = clientX - block.getBoundingClientRect().left;
    const under = ({ span, parts = [span] }) => parts.flatMap((part) => this.lines.boxes(part)).some(({ line, left, right }) => line.block === block && left <= x && x <= right);
    return mentions.filter(under).sort((a, b) => a.span[1] - a.span[0] - (b.span[1] - b.span[0]))[0];
  }

  #list(labels, endAt) {
    const list = document.getElementById("labels");
    const known = this.#rows;
    const end = (span) => element("mark", { className: endAt(span)[0], dir: "auto" }, endAt(span)[1]);
    const rowOf = (label) => {
      const note = label.beyond ? t`out of range` : label.score ? `${Math.round(100 * label.score)}%` : label.doubted ? t`doubted` : VERDICTS[label.verdict];
      const className = `${label.suggested ? "suggested" : ""} ${stands(label) ? "" : "fallen"}`;
      return element("button", { className, data: { id: label.id } }, element("span", {}, end(label.head), ` ${label.relation} `, end(label.tail)), element("small", {}, note));
    };
    this.#rows = new Map(
      labels.map((label) => {
        const signature = JSON.stringify([label, endAt(label.head), endAt(label.tail)]);
        return [label.id, known.get(label.id)?.signature === signature ? known.get(label.id) : { signature, row: rowOf(label) }];
      }),
    );
    for (const [id, { row }] of known) if (this.#rows.get(id)?.row !== row) row.remove();
    [...this.#rows.values()].forEach(({ row }, at) => list.children[at] === row || list.insertBefore(row, list.children[at]));
  }
}

/** Each choice has a `key`, a `title`, what it does (`run`), and perhaps `classes` and a `hint`. */
export function showPalette(prompt, choices) {
  const button = ({ key, title, run, classes = "", hint = "" }) => element("button", { className: classes, title: hint, onclick: run }, key && element("kbd", {}, key), title);
  document.getElementById("prompt").replaceChildren(...prompt);
  document.getElementById("choices").replaceChildren(...choices.map(button));
}
