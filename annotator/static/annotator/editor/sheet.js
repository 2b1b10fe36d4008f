// The document's annotations. An edit shows at once and is saved behind the scenes; when all are saved,
// the server's own account replaces ours, which also brings in what others did.
import { csrfHeader } from "../csrf.js";
import { showError } from "../notice.js";
import { outbox } from "../outbox.js";
import { t } from "../translate.js";

const STANDING = [null, "unsure", "disputed", "right"];
const same = (a, b) => `${a}` === `${b}`;
const touches = (label, span) => same(label.head, span) || same(label.tail, span);

// A label comes just after the later of its mentions.
export const place = (item) => item.span?.[0] ?? Math.max(item.head[0], item.tail[0]) + 0.5;
export const inSentences = (apart) => (apart === 1 ? t`1 sentence apart` : t`${apart} sentences apart`);
export const stands = (label) => label.suggested || STANDING.includes(label.verdict);

export class Sheet {
  #done = [];
  #undone = [];
  #version = 0;

  constructor(url, state, onChange) {
    Object.assign(this, { url, onChange });
    this.#adopt(state);
    outbox.addEventListener("empty", () => this.refresh());
    outbox.addEventListener("refused", ({ detail }) => (this.#done = this.#done.filter(({ token }) => token !== detail.token)));
  }

  mentionAt(span) {
    return this.mentions.find((mention) => same(mention.span, span));
  }

  relation(name) {
    return this.state.relations.find((relation) => relation.name === name) ?? { name, head_types: [], tail_types: [] };
  }

  /** Why the relation may not join mentions of these types, or "" if it may. */
  objection(name, headType, tailType) {
    const relation = this.relation(name);
    const misfit = (role, type) => {
      const allowed = relation[`${role}_types`];
      const fits = !type || !allowed.length || allowed.some((other) => other.toLowerCase() === type.toLowerCase());
      const [either, end] = [allowed.join(t` or `), role === "head" ? t`head` : t`tail`];
      return fits ? "" : t`${name} needs ${either} as its ${end}, not ${type}.`;
    };
    const backwards = misfit("head", tailType) || misfit("tail", headType);
    const forwards = misfit("head", headType) || misfit("tail", tailType);
    return !forwards || backwards ? forwards : relation.symmetric ? "" : t`${forwards} It fits the other way round.`;
  }

  sentencesApart(...ends) {
    const [earlier, later] = ends.sort((a, b) => a[0] - b[0]);
    return this.state.sentence_starts.filter((start) => earlier[1] <= start && start <= later[0]).length;
  }

  /** Why the project does not relate these two mentions, or "" if it does. */
  beyondRange(head, tail) {
    const [apart, range] = [this.sentencesApart(head, tail), this.state.sentence_range];
    return range !== null && apart > range ? t`These mentions are ${inSentences(apart)}, and the project's sentence range is ${range}.` : "";
  }

  /** Returns whether the edits were taken. */
  edit(...edits) {
    const after = structuredClone(this.state);
    for (const edit of edits) CHANGES[edit.do](after, edit, this);
    const typeAt = (span) => after.mentions.find((mention) => same(mention.span, span))?.type;
    const affected = (label) => edits.some((edit) => (edit.do === "mark" ? touches(label, edit.span) : label.fresh));
    const objections = after.labels.filter((label) => stands(label) && affected(label)).map((label) => this.objection(label.relation, typeAt(label.head), typeAt(label.tail)));
    objections.push(...edits.filter((edit) => edit.do === "judge" && !edit.verdict).map(({ head, tail }) => this.beyondRange(head, tail)));
    if (objections.some(Boolean)) return showError(objections.find(Boolean)), false;
    for (const label of after.labels) delete label.fresh;
    const token = outbox.post(`${this.url}edits/`, { seen: this.state.position, edits: edits.map(({ name, ...edit }) => edit) });
    this.#done.push({ token, edits, before: this.state });
    this.#undone = [];
    this.#adopt(after);
    this.onChange();
    return true;
  }

  undo() {
    const step = this.#done.pop();
    if (!step) return showError(t`There is nothing to undo on this page. Earlier edits can be undone under History.`);
    outbox.undo(step.token);
    this.#undone.push(step.edits);
    this.#adopt(step.before);
    this.onChange();
  }

  redo() {
    const [edits, rest] = [this.#undone.at(-1), this.#undone.slice(0, -1)];
    if (edits && this.edit(...edits)) this.#undone = rest;
  }

  async suggest() {
    const response = await fetch(`${this.url}suggest/`, { method: "POST", headers: csrfHeader() });
    if (!response.ok) throw new Error((await response.json()).detail);
    await this.refresh();
  }

  async refresh() {
    const version = this.#version;
    const response = await fetch(`${this.url}?start=${this.state.start}&text=false`).catch(() => null);
    const state = response?.ok && (await response.json().catch(() => null));
    if (!state || version !== this.#version || outbox.waiting.length) return;
    this.#adopt(state);
    this.onChange();
  }

  #adopt({ text, ...state }) {
    this.#version++;
    this.state = state;
    const listed = (own, suggested, kind, key) =>
      [...own, ...suggested.map((item) => ({ ...item, suggested: true }))].map((item) => ({ ...item, kind, id: `${item.suggested ? "suggested-" : ""}${kind}-${key(item)}` }));
    this.mentions = listed(state.mentions, state.suggested_mentions, "mention", ({ span }) => span);
    const spans = new Set(this.mentions.map(({ span }) => `${span}`));
    this.labels = listed(state.labels, state.suggested_labels, "label", ({ head, tail, relation }) => `${head}-${tail}-${relation}`).filter(
      ({ head, tail }) => spans.has(`${head}`) && spans.has(`${tail}`),
    );
    for (const label of this.labels) label.beyond = Boolean(this.beyondRange(label.head, label.tail));
    // In reading order, a label after both its mentions.
    this.items = [...this.mentions, ...this.labels].sort((a, b) => place(a) - place(b));
  }
}

const CHANGES = {
  mark(state, { span, type }) {
    const present = state.mentions.find((mention) => same(mention.span, span));
    if (present) Object.assign(present, { type, doubted: false });
    else state.mentions.push({ span, type, entity: null });
    if (type && !state.types.includes(type)) state.types.push(type);
    state.suggested_mentions = state.suggested_mentions.filter((mention) => !same(mention.span, span));
  },
  resize(state, { span, to }) {
    state.suggested_mentions = state.suggested_mentions.filter((mention) => !same(mention.span, to));
    for (const item of [...state.mentions, ...state.labels, ...state.suggested_labels]) {
      for (const key of ["span", "head", "tail"]) if (same(item[key], span)) item[key] = to;
      if (same(item.span, to)) delete item.parts;
    }
  },
  link(state, { span, entity, name }) {
    state.mentions.find((mention) => same(mention.span, span)).entity = entity ? { id: entity, name } : null;
  },
  delete(state, { span }) {
    for (const key of ["mentions", "suggested_mentions"]) state[key] = state[key].filter((mention) => !same(mention.span, span));
    state.labels = state.labels.filter((label) => !touches(label, span));
  },
  judge(state, { head, tail, relation, verdict = "right", to }, sheet) {
    const settle = (head, tail, relation, verdict) => {
      const joins = (label, a, b) => same(label.head, a) && same(label.tail, b);
      const matches = (label) => label.relation === relation && (joins(label, head, tail) || (sheet.relation(relation).symmetric && joins(label, tail, head)));
      const { origin } = state.labels.find(matches) ?? { origin: "human" };
      for (const key of ["labels", "suggested_labels"]) state[key] = state[key].filter((label) => !matches(label));
      if (verdict === "right" || origin !== "human") state.labels.push({ head, tail, relation, origin, verdict, fresh: true });
    };
    settle(head, tail, relation, verdict);
    if (verdict === "other") settle(head, tail, to, "right");
    if (verdict === "reversed") settle(tail, head, relation, "right");
  },
  complete(state, { complete }) {
    state.complete = complete;
  },
};
