// The type-ahead for types, relations and entities.
import { element } from "./elements.js";
import { t } from "../translate.js";

const dialog = document.getElementById("picker");
const [input, list] = [dialog.querySelector("input"), dialog.querySelector("ul")];
let current = null;

export const isChoosing = () => dialog.open;

/** `find` gives the options for what is typed, each with a `title`, a `note` and what to do: `choose`. */
export function choose(title, typed, find) {
  current = { find, options: [], at: 0 };
  dialog.querySelector("h2").textContent = title;
  input.value = typed;
  dialog.showModal();
  input.select();
  search();
}

/** Names that hold what is typed, and last an offer to add it. */
export const byName = (names, take) => (typed) => {
  const has = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
  const fitting = names.filter((name) => has(name) >= 0).sort((a, b) => has(a) - has(b) || (typed ? a.length - b.length : 0));
  const options = fitting.map((name) => ({ title: name, choose: () => take(name) }));
  const isNew = typed && !fitting.some((name) => name.length === typed.length);
  return isNew ? [...options, { title: typed, note: t`add it to the project`, choose: () => take(typed) }] : options;
};

function search() {
  const [asked, typed] = [current, input.value.trim()];
  asked.ready = Promise.resolve(asked.find(typed)).then((options) => {
    if (asked !== current || typed !== input.value.trim()) return;
    Object.assign(asked, { options, at: 0 });
    list.replaceChildren(...options.map(({ title, note }, at) => element("li", { role: "option", id: `option-${at}`, data: { at } }, `${title} `, element("small", {}, note))));
    highlight(0);
  });
}

function highlight(at) {
  current.at = (at + current.options.length) % current.options.length;
  [...list.children].forEach((option, place) => (option.ariaSelected = place === current.at));
  input.setAttribute("aria-activedescendant", `option-${current.at}`);
  list.children[current.at]?.scrollIntoView({ block: "nearest" });
}

function close(option) {
  dialog.close();
  document.activeElement.blur();
  option?.choose();
}

input.addEventListener("input", search);
dialog.addEventListener("keydown", async (event) => {
  if (event.isComposing || !["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.key === "Escape") return close();
  await current.ready;
  if (event.key !== "Enter") highlight(current.at + (event.key === "ArrowUp" ? -1 : 1));
  else if (dialog.open && current.options.length) close(current.options[current.at]);
});
dialog.addEventListener("click", ({ target }) => {
  if (target.closest("li")) close(current.options[target.closest("li").dataset.at]);
  else if (target === dialog) close();
});
