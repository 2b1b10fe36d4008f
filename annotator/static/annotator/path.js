// While it is switched on, the passage in focus shows the dependency path between its mentions.
import { csrfHeader } from "./csrf.js";
import { draw } from "./editor/arcs.js";
import { element } from "./editor/elements.js";
import { Lines } from "./editor/lines.js";
import { Text } from "./editor/text.js";
import { t } from "./translate.js";

const KEEPS = 300;

export class DependencyPath {
  #busy = false;
  #found = new Map();

  constructor(screen, stage) {
    Object.assign(this, { screen, stage });
    stage.addEventListener("focus", () => this.#show());
    addEventListener("resize", () => this.#show());
  }

  toggle() {
    this.screen.classList.toggle("tracing");
    this.#show();
  }

  /** One request at a time: passages that were passed meanwhile are not asked about. */
  async #show() {
    const { row } = this.stage;
    if (!row || !this.screen.classList.contains("tracing")) return;
    const { label } = row.dataset;
    if (this.#found.has(label)) return drawOver(row, this.#found.get(label));
    if (this.#busy) return;
    this.#busy = true;
    const options = { method: "POST", headers: { "Content-Type": "application/json", ...csrfHeader() }, body: JSON.stringify({ id: `label-${label}` }) };
    const found = await fetch(this.screen.dataset.path, options).then((response) => response.json()).catch(({ message }) => ({ detail: message }));
    if (this.#found.size > KEEPS) this.#found.clear();
    this.#found.set(label, found);
    this.#busy = false;
    this.#show();
  }
}

function drawOver(row, { text, head, tail, words, edges, detail, ...opinion }) {
  row.querySelector(".path")?.remove();
  const paper = element("div", { className: words ? "drawing" : "" });
  row.querySelector(".sentence").after(element("div", { className: "path" }, paper, element("small", {}, words ? caption(opinion) : detail)));
  if (!words) return;
  const holder = ([start, end]) => [head, tail].find((parts) => parts.some(([a, b]) => a < end && start < b));
  // The words of a mention that lie on the path are drawn as that mention.
  const spanOf = ({ span }) => (holder(span) ? [holder(span)[0][0], holder(span).at(-1)[1]] : span);
  const ends = Object.entries({ head, tail }).map(([id, parts]) => ({ id, parts, span: [parts[0][0], parts.at(-1)[1]], title: id, classes: `mention is-${id}` }));
  const steps = words.filter(({ span }) => !holder(span)).map(({ span, tag }, at) => ({ id: `word-${at}`, span, title: tag, classes: "mention" }));
  const arcs = edges
    .map((edge, at) => ({ id: `edge-${at}`, head: spanOf(words[edge.head]), tail: spanOf(words[edge.dependant]), title: edge.label, classes: "label related" }))
    .filter((arc) => `${arc.head}` !== `${arc.tail}`);
  draw(new Lines(paper, new Text(text, 0)), [...ends, ...steps], arcs, 0);
  row.scrollIntoView({ block: "nearest" });
}

function caption({ run, model, probability }) {
  const legend = t`The shortest dependency path. NEXTS joins the main words of two sentences.`;
  if (!run) return legend;
  const says = probability === null ? t`does not consider this pair` : t`gives the claim ${Math.round(100 * probability)}%`;
  return t`${legend} Run ${run}, ${model}, ${says}.`;
}
