// The text, a block for each line as the browser would wrap it, so that each can make room above itself.
// A line is one text node that is never cut up: selecting, joined letters and right-to-left text stay native.
import { element, shape } from "./elements.js";
import { firstWhere } from "./text.js";

const LONGEST_LINE = 800;

export class Lines {
  #boxes = new Map();

  constructor(container, text) {
    Object.assign(this, { container, text, width: container.clientWidth });
    const paragraphs = [...text.string.matchAll(/([^\r\n\u2028\u2029]*)(\r\n|[\r\n\u2028\u2029]|$)/g)].filter((found) => found[0]);
    const probes = paragraphs.map((found) => element("div", { className: "probe", dir: "auto" }, found[1] || " "));
    container.replaceChildren(...probes);
    this.all = probes.flatMap((probe, at) => {
      const { index, 1: string } = paragraphs[at];
      const { direction, lineHeight } = getComputedStyle(probe);
      const ends = string ? lineEnds(probe.firstChild, parseFloat(lineHeight)) : [0];
      return ends.map((end, number) => newLine(index + (ends[number - 1] ?? 0), string.slice(ends[number - 1] ?? 0, end), direction));
    });
    container.replaceChildren(...this.all.map((line) => line.block));
  }

  /** Where a span's text stands: for each run of it, the line and the distances from that line's left. */
  boxes(span) {
    if (!this.#boxes.has(`${span}`)) this.#boxes.set(`${span}`, this.#measure(span.map((offset) => this.text.unit(offset))));
    return this.#boxes.get(`${span}`);
  }

  /** The selected text, in UTF-16 units, or null. */
  selected() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const touched = this.all.filter((line) => range.intersectsNode(line.node));
    if (!touched.length) return null;
    const [first, last] = [touched[0], touched.at(-1)];
    return [
      first.start + (range.startContainer === first.node ? range.startOffset : 0),
      last.start + (range.endContainer === last.node ? range.endOffset : last.node.length),
    ];
  }

  select(span) {
    const [first, last] = span.map((offset, side) => {
      const unit = this.text.unit(offset);
      const line = this.all.findLast(({ start }) => start <= unit - side);
      return [line.node, Math.min(unit - line.start, line.node.length)];
    });
    getSelection().setBaseAndExtent(...first, ...last);
    last[0].parentElement.closest(".line").scrollIntoView({ block: "nearest" });
  }

  #measure([start, end]) {
    const boxes = [];
    const first = firstWhere(0, this.all.length, (at) => this.all[at].start > start) - 1;
    for (let at = first; this.all[at]?.start < end; at++) {
      const line = this.all[at];
      const origin = line.block.getBoundingClientRect().left;
      const range = rangeOf(line.node, ...[start, end].map((unit) => Math.min(Math.max(unit - line.start, 0), line.node.length)));
      for (const rect of [...range.getClientRects()].sort((a, b) => a.left - b.left)) {
        const [left, right, last] = [rect.left - origin, rect.right - origin, boxes.at(-1)];
        if (last?.line === line && left - last.right < 1) last.right = Math.max(right, last.right);
        else if (rect.width) boxes.push({ line, left, right });
      }
    }
    return boxes.length ? boxes : [{ line: this.all[first], left: 0, right: 2 }];
  }
}

function newLine(start, string, direction) {
  const [node, drawing] = [document.createTextNode(string), shape("svg", { "aria-hidden": true })];
  const block = element("div", { className: "line", dir: direction }, drawing, element("span", {}, node));
  return { start, node, drawing, block, forwards: direction === "rtl" ? -1 : 1 };
}

function lineEnds(node, lineHeight) {
  const ends = [];
  for (let start = 0; start < node.length; start = ends.at(-1)) {
    const wraps = (last) => rangeOf(node, start, last + 1).getBoundingClientRect().height > 1.5 * lineHeight;
    const end = firstWhere(start + 1, Math.min(node.length, start + LONGEST_LINE), wraps);
    ends.push(end + /[\udc00-\udfff]/.test(node.data[end] ?? ""));
  }
  return ends;
}

function rangeOf(node, start, end) {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  return range;
}
