// The cards of the queue, fetched ahead so that the next bag is there when a key asks for it.
import { t } from "./translate.js";

const AHEAD = 3;
const SKIPPED = 60;

export async function fetchFragment(url, options) {
  const response = await fetch(url, { signal: AbortSignal.timeout(20_000), ...options });
  if (!response.ok || response.redirected) throw new Error(response.redirected ? t`you are signed out` : t`error ${response.status}`);
  return Object.assign(document.createElement("template"), { innerHTML: await response.text() }).content;
}

export class Deck {
  upcoming = [];
  exhausted = false;
  #dealt = new Set();
  #cursor = "";
  #loading = null;

  constructor(url, firstCards) {
    this.url = url;
    this.#add(firstCards);
  }

  get ready() {
    return this.upcoming.length > 0 || this.exhausted;
  }

  take() {
    const card = this.upcoming.shift();
    if (this.upcoming.length < AHEAD) this.load().catch(() => {}); // It is tried again when a card is needed.
    return card;
  }

  async load() {
    if (this.exhausted) return;
    this.#loading ??= this.#fetch("", { cursor: this.#cursor, count: 2 * AHEAD - this.upcoming.length, skip: [...this.#dealt].slice(-SKIPPED).join(" ") })
      .then((cards) => this.#add(cards))
      .finally(() => (this.#loading = null));
    await this.#loading;
  }

  async page(card, number) {
    return (await this.#fetch(`${card.dataset.claim}/${number}/`, {})).firstElementChild;
  }

  #fetch(path, parameters) {
    const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...parameters });
    return fetchFragment(`${this.url}cards/${path}?${query}`);
  }

  #add(fragment) {
    this.exhausted = !fragment.children.length;
    for (const card of fragment.children) {
      this.#cursor = card.dataset.cursor;
      // New flags start the queue over, with bags that were skipped before.
      if (!this.#dealt.has(card.dataset.key)) this.upcoming.push(card);
      this.#dealt.add(card.dataset.key);
    }
  }
}
