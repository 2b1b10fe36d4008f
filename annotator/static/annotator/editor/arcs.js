// Mentions and relations, drawn in lanes above each line. Only a line whose drawing changed is touched.
import { shape } from "./elements.js";

const LANE = 19;
const TAG_HEIGHT = 15;
const TEXT_HEIGHT = 24;
const MARGIN = 14;
const LONGEST_NAME = 28;
const FEW_LINES = 8;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const widths = new Map();

/** Mentions and labels have an `id`, a `title` and `classes`.
 * A short text keeps spare lanes, so that it does not move under the pointer while it is annotated. */
export function draw(lines, mentions, labels, fewest = lines.all.length > FEW_LINES ? 1 : 3) {
  ruler.font = `600 11px ${getComputedStyle(lines.container).fontFamily}`;
  const plans = new Map(lines.all.map((line) => [line, { taken: [], boxes: [], arcs: [], tags: [] }]));
  const tags = placeMentions(lines, plans, mentions);
  placeLabels(lines, plans, labels, tags);
  for (const [line, { taken, ...plan }] of plans) {
    const signature = JSON.stringify(plan);
    if (signature === line.signature) continue;
    line.signature = signature;
    line.block.style.paddingTop = `${LANE * Math.max(line.node.length ? fewest : 0, ...taken.map(({ lane }) => lane + 1)) + 6}px`;
    line.drawing.replaceChildren(...plan.boxes.map(box), ...plan.arcs.map(arc), ...plan.tags.map(tag));
  }
}

/** Shorter mentions come first, so that an inner one's tag lies under the outer one's. */
function placeMentions(lines, plans, mentions) {
  const tags = new Map();
  for (const { id, span, parts = [span], classes, title } of mentions.toSorted((a, b) => a.span[1] - a.span[0] - (b.span[1] - b.span[0]))) {
    const boxes = parts.flatMap((part) => lines.boxes(part));
    const [{ line, left, right }] = boxes;
    const [name, width] = fitted(title);
    const middle = within((left + right) / 2, width, lines);
    const lane = take(plans.get(line), Math.min(left + 3, middle - width / 2), Math.max(right - 3, middle + width / 2));
    plans.get(line).tags.push({ id, classes, name, middle, width, lane });
    for (const part of boxes) plans.get(part.line).boxes.unshift({ id, classes, left: part.left, right: part.right, lane });
    if (!tags.has(`${span}`)) tags.set(`${span}`, { line, middle, width, lane, legs: { 1: 0, "-1": 0 } });
  }
  return tags;
}

/** An arc between two lines leaves the first by its end and enters the other by its start. */
function placeLabels(lines, plans, labels, tags) {
  const reach = ({ head, tail }) => Math.abs(head[0] - tail[0]);
  for (const label of labels.toSorted((a, b) => reach(a) - reach(b))) {
    const [head, tail] = [tags.get(`${label.head}`), tags.get(`${label.tail}`)];
    if (head.line === tail.line) {
      const way = Math.sign(tail.middle - head.middle) || 1;
      place(label, head.line, leg(head, way, label.symmetric), leg(tail, -way, true));
    } else {
      for (const [own, other] of [[head, tail], [tail, head]]) {
        const way = own.line.forwards * Math.sign(other.line.start - own.line.start);
        place(label, own.line, leg(own, way, own === tail || label.symmetric), { x: way > 0 ? lines.width + MARGIN : -MARGIN });
      }
    }
  }

  function place({ id, classes, title }, line, ...ends) {
    const [name, width] = fitted(title);
    const [left, right] = ends.map(({ x }) => x).sort((a, b) => a - b);
    // Where it leaves the line, its name stays near the mention.
    const toward = Math.sign(ends[1].x - ends[0].x) * Math.min((right - left) / 2, "lane" in ends[1] ? Infinity : width / 2 + 24);
    const middle = within(ends[0].x + toward, width, lines);
    const reserve = () => take(plans.get(line), Math.min(left, middle - width / 2), Math.max(right, middle + width / 2));
    const lane = reserve();
    plans.get(line).arcs.push({ id, classes, ends, lane });
    // A name that would hide the whole arc, and so its direction, stands above it.
    if (width + 14 > right - left) return plans.get(line).tags.push({ id, classes, name, middle, width, lane: reserve(), drop: 7 });
    plans.get(line).tags.push({ id, classes, name, middle, width, lane });
  }
}

/** Each further arc starts nearer the tag's middle, so that the longer ones pass over the shorter. */
function leg(tag, way, arrow) {
  return { x: tag.middle + way * Math.max(2, tag.width / 2 - 5 - 7 * tag.legs[way]++), lane: tag.lane, arrow };
}

/** The lane above all that is there already between two points. */
function take({ taken }, left, right) {
  const lane = Math.max(-1, ...taken.filter((other) => other.left < right + 2 && left < other.right + 2).map((other) => other.lane)) + 1;
  taken.push({ left, right, lane });
  return lane;
}

function fitted(title) {
  const letters = [...title];
  const name = letters.length > LONGEST_NAME ? `…${letters.slice(1 - LONGEST_NAME).join("")}` : title;
  if (!widths.has(name)) widths.set(name, Math.max(22, Math.ceil(ruler.measureText(name).width) + 10));
  return [name, widths.get(name)];
}

const within = (middle, width, lines) => Math.min(Math.max(middle, width / 2 - MARGIN), lines.width + MARGIN - width / 2);
const top = (lane) => -LANE * lane - TAG_HEIGHT - 2;
const group = ({ id, classes }, kind, ...shapes) => shape("g", { class: `${kind} ${classes}`, "data-id": id }, ...shapes);

function box(plan) {
  const { left, right, lane } = plan;
  return group(plan, "box", shape("rect", { x: left - 0.5, y: 0, width: right - left + 1, height: TEXT_HEIGHT + 2 * Math.min(lane, 2), rx: 4 }));
}

function tag(plan) {
  const { name, middle, width, lane, drop = 0 } = plan;
  const pill = shape("rect", { x: middle - width / 2, y: top(lane) + drop, width, height: TAG_HEIGHT, rx: 4 });
  return group(plan, "name", pill, shape("text", { x: middle, y: top(lane) + drop + 11.5 }, name));
}

function arc(plan) {
  const y = top(plan.lane) + TAG_HEIGHT / 2;
  const [from, to] = plan.ends.map((end) => ({ ...end, y: "lane" in end ? top(end.lane) : y }));
  const bend = Math.sign(to.x - from.x) * Math.min(5, Math.abs(to.x - from.x) / 2);
  const d = `M${from.x} ${from.y}V${y + 5}q0 -5 ${bend} -5H${to.x - bend}` + ("lane" in to ? `q${bend} 0 ${bend} 5V${to.y}` : "");
  const arrows = [from, to].filter((end) => end.arrow).map((end) => shape("path", { class: "arrow", d: `M${end.x} ${end.y}l-3.5 -6h7z` }));
  return group(plan, "arc", shape("path", { class: "grip", d }), shape("path", { d }), ...arrows);
}
