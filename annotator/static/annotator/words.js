// While it is switched on, the sentence in focus shows what the model relies on.
import { csrfHeader } from "./csrf.js";
import { fetchFragment } from "./deck.js";
import { showError } from "./notice.js";
import { t } from "./translate.js";

export class WordWeights {
  #busy = false;
  #shown = 0;

  constructor(screen, stage) {
    Object.assign(this, { screen, stage });
    stage.addEventListener("focus", () => this.#load());
    screen.addEventListener("click", ({ target }) => {
      if (!target.dataset.map) return;
      this.#show(+target.dataset.map);
      target.blur(); // Enter stays the screen's.
    });
  }

  toggle() {
    this.screen.classList.toggle("weighing");
    this.#load();
  }

  next() {
    this.#show(this.#shown + 1);
  }

  #show(wanted) {
    const maps = this.stage.row?.querySelectorAll(".words p") ?? [];
    if (!maps.length) return;
    this.#shown = wanted % maps.length;
    maps.forEach((map, at) => (map.hidden = at !== this.#shown));
    this.stage.row.querySelectorAll("[data-map]").forEach((button, at) => (button.ariaPressed = at === this.#shown));
  }

  /** One request at a time: sentences that were passed meanwhile are not asked about. */
  async #load() {
    const { row } = this.stage;
    this.#show(this.#shown);
    if (this.#busy || !row || row.querySelector(".words") || !this.screen.classList.contains("weighing")) return;
    this.#busy = true;
    const place = Object.assign(document.createElement("div"), { className: "words", innerHTML: `<small>${t`Asking the model…`}</small>` });
    row.querySelector(".sentence").after(place);
    try {
      const options = { method: "POST", headers: csrfHeader(), signal: null };
      place.replaceWith(await fetchFragment(`${this.screen.dataset.url}words/${row.dataset.label}/`, options));
    } catch (error) {
      place.remove();
      this.screen.classList.remove("weighing");
      showError(t`The word weights could not be loaded (${error.message}).`);
    }
    this.#busy = false;
    this.#load();
  }
}
