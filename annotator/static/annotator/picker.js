// The type-ahead for relations.

const plain = (text) => text.toLowerCase().replace(/[\s_/.:-]+/g, " ");

export class Picker {
  constructor(dialog) {
    this.dialog = dialog;
    this.input = dialog.querySelector("input");
    this.list = dialog.querySelector("ul");
    this.options = [...this.list.children];
    this.input.addEventListener("input", () => this.#filter());
    dialog.addEventListener("click", ({ target, shiftKey }) => {
      if (target.closest("li")) this.#choose(target.closest("li"), shiftKey);
      else if (target === dialog) this.#close();
    });
  }

  get isOpen() {
    return this.dialog.open;
  }

  withKey(key) {
    return this.options.find((option) => option.dataset.key === key)?.dataset.name;
  }

  open(title, except, onChoice) {
    Object.assign(this, { except, onChoice });
    this.dialog.querySelector("h2").textContent = title;
    this.input.value = "";
    this.#filter();
    this.dialog.showModal();
  }

  /** Returns whether the key was used. One that had to wait is typed here, since its event is over. */
  press({ key, shiftKey }, waited) {
    const shown = [...this.list.children];
    if (key === "Enter") this.#choose(this.selected, shiftKey);
    else if (key === "Escape") this.#close();
    else if (key === "ArrowDown") this.#select(shown[(shown.indexOf(this.selected) + 1) % shown.length]);
    else if (key === "ArrowUp") this.#select(shown.at(shown.indexOf(this.selected) - 1));
    else if (waited && (key.length === 1 || key === "Backspace")) {
      this.input.value = key === "Backspace" ? this.input.value.slice(0, -1) : this.input.value + key;
      this.#filter();
    } else return false;
    return true;
  }

  #filter() {
    const typed = plain(this.input.value).trim();
    const has = (text) => typed.split(" ").every((word) => plain(text).includes(word));
    const rank = ({ dataset: { name }, textContent }) =>
      [plain(name).trim() === typed, ` ${plain(name)}`.includes(` ${typed}`), has(name), has(textContent)].indexOf(true);
    const fitting = this.options.filter((option) => rank(option) >= 0 && (typed || option.dataset.name !== this.except));
    this.list.replaceChildren(...fitting.sort((a, b) => rank(a) - rank(b) || (a.dataset.name === this.except) - (b.dataset.name === this.except)));
    this.#select(fitting[0]);
  }

  #select(option) {
    this.selected = option;
    for (const other of this.options) other.ariaSelected = other === option;
    this.input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
  }

  #choose(option, reversed) {
    if (!option) return;
    this.#close();
    this.onChoice(option.dataset.name, reversed);
  }

  #close() {
    // The browser would leave the focus in the closed dialog until its next frame, and lose keys.
    this.dialog.close();
    document.activeElement.blur();
  }
}
