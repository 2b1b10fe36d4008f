const SHOWN_MS = 12_000;

export function showError(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error floating", role: "alert", textContent: text });
  document.getElementById("messages").replaceChildren(notice);
  setTimeout(() => notice.remove(), SHOWN_MS);
}
