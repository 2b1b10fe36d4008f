// What forms and menus do on every page.
import { showError } from "./notice.js";
import { outbox } from "./outbox.js";
import { t } from "./translate.js";

document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (target.matches(".meaning")) {
    const { columns } = document.forms.options;
    columns.value = [...document.querySelectorAll(".meaning")].map(({ value }) => value).join();
    columns.dispatchEvent(new Event("change", { bubbles: true }));
  } else if (target.dataset.tickAll) {
    for (const box of form.querySelectorAll(`[name=${target.dataset.tickAll}]`)) box.checked = target.checked;
  } else if (form?.hasAttribute("data-submit-on-change") && target.type !== "search") {
    form.requestSubmit();
  } else if (form?.dataset.reloadOnChange?.split(" ").includes(target.name)) {
    const kept = [...new FormData(form)].filter(([name]) => `${form.dataset.reloadOnChange} ${form.dataset.keep}`.split(" ").includes(name));
    const values = new URLSearchParams(kept);
    location.replace(`?${values}`);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (outbox?.waiting.length) {
    // A retraining or an export must include the verdict that was given just before.
    event.preventDefault();
    outbox.addEventListener("empty", () => form.requestSubmit(event.submitter), { once: true });
  } else if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    return event.preventDefault();
  }
  form.ariaBusy = "true";
});

// Likewise the page that a link leads to, unless the server cannot be reached. A refusal stays on screen.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([target])");
  if (!link || !outbox?.waiting.length || outbox.indicator.classList.contains("trouble") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  outbox.addEventListener("empty", () => outbox.indicator.classList.contains("trouble") || location.assign(link.href), { once: true });
});

addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

for (const box of document.querySelectorAll(".drop")) {
  // The server is told only a file's own name, not its place in a chosen folder.
  box.addEventListener("formdata", ({ formData }) => {
    for (const input of box.querySelectorAll("[type=file]")) {
      for (const file of input.files) formData.append("paths", file.webkitRelativePath || file.name);
    }
  });
  box.addEventListener("dragover", (event) => {
    event.preventDefault();
    box.classList.add("over");
  });
  box.addEventListener("dragleave", () => box.classList.remove("over"));
  box.addEventListener("drop", (event) => {
    event.preventDefault();
    box.querySelector("[type=file]").files = event.dataTransfer.files;
    box.requestSubmit();
  });
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// A fragment request that was redirected has landed on the sign-in page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname.startsWith("/login/")) detail.shouldSwap = false;
});

outbox?.addEventListener("refused", ({ detail }) => showError(t`That was not saved. ${detail.detail ?? ""}`));
outbox?.addEventListener("empty", () => document.body.dispatchEvent(new Event("saved")));
addEventListener("beforeunload", (event) => outbox?.waiting.length && outbox.indicator.classList.contains("trouble") && event.preventDefault());
