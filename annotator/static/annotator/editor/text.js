// A stretch of a document. The server counts code points from the document's start; the browser counts
// UTF-16 units from the stretch's. Spans are in code points everywhere but here and in the layout.

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
const IN_ONE_WORD = /^([\p{L}\p{M}]{2}|\p{N}{2})$/u;
const NEW_WORD = /^\p{Ll}\p{Lu}$/u;

export class Text {
  constructor(string, start) {
    Object.assign(this, { string, start, points: [...string], units: [0] });
    for (const point of this.points) this.units.push(this.units.at(-1) + point.length);
    this.end = start + this.points.length;
    this.graphemes = new Intl.Segmenter().segment(string);
  }

  unit(offset) {
    return this.units[offset - this.start];
  }

  offset(unit) {
    return this.start + firstWhere(0, this.units.length, (at) => this.units[at] >= unit);
  }

  slice([start, end]) {
    return this.string.slice(this.unit(start), this.unit(end));
  }

  /** A discontinuous mention has `parts`. */
  words({ span, parts = [span] }) {
    return parts.map((part) => this.slice(part)).join(" … ");
  }

  /** The span for a selection: whole characters and no space around them, or null if nothing is left.
   * It grows to whole words, but not past one of `edges`; without `edges`, it stays as it is. */
  span(firstUnit, lastUnit, edges) {
    if (firstUnit >= lastUnit) return null;
    const last = this.graphemes.containing(lastUnit - 1);
    let [start, end] = [this.graphemes.containing(firstUnit).index, last.index + last.segment.length].map((unit) => this.offset(unit));
    while (start < end && this.#isSpace(start)) start++;
    while (start < end && this.#isSpace(end - 1)) end--;
    if (start === end) return null;
    while (edges && !edges.has(start) && this.#splitsWord(start)) start--;
    while (edges && !edges.has(end) && this.#splitsWord(end)) end++;
    return [start, end];
  }

  /** The span with its start (side 0) or its end (side 1) moved by one word. */
  moved(span, side, step) {
    const isEdge = (at) => !this.#splitsWord(at) && !this.#isSpace(at - side) && this.#startsCharacter(at);
    let at = span[side] + step;
    while (at > this.start && at < this.end && !isEdge(at)) at += step;
    const moved = span.with(side, at);
    return at >= this.start && at <= this.end && moved[0] < moved[1] && !this.#isSpace(at - side) ? moved : null;
  }

  /** The word after a span or before it; without a span, the first. */
  wordBeside(span, step) {
    let at = span ? span[step > 0 ? 1 : 0] : this.start;
    if (!span) step = 1;
    while (this.#isSpace(step > 0 ? at : at - 1)) at += step;
    return this.moved([at, at], step > 0 ? 1 : 0, step);
  }

  #startsCharacter(offset) {
    return this.graphemes.containing(this.unit(offset)).index === this.unit(offset);
  }

  #isSpace(offset) {
    return /\s/.test(this.points[offset - this.start] ?? "");
  }

  #splitsWord(offset) {
    const pair = (this.points[offset - this.start - 1] ?? "") + (this.points[offset - this.start] ?? "");
    return IN_ONE_WORD.test(pair) && !NEW_WORD.test(pair) && !UNSPACED.test(pair);
  }
}

/** The first number in [low, high) that passes a test which, once true, stays true; or else `high`. */
export function firstWhere(low, high, test) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
