// Decisions on their way to the server. They are sent in order, wait in localStorage until the server
// has them, and carry a token that makes sending one twice harmless.
import { csrfHeader } from "./csrf.js";
import { t } from "./translate.js";

const TIMEOUT_MS = 20_000;
const LONGEST_WAIT_MS = 4_000;

// crypto.randomUUID exists only on localhost and HTTPS.
const uuid = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16));

class Outbox extends EventTarget {
  #sending = false;
  #serial = 0;

  constructor(indicator) {
    super();
    this.indicator = indicator;
    // One key for each decision, so that two tabs never overwrite each other's.
    this.prefix = `relsift:${indicator.dataset.owner}:`;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    this.waiting = keys.sort().map((key) => JSON.parse(localStorage[key]));
    this.#send();
  }

  decide(verdicts, bulk, audit, seen) {
    return this.post(this.indicator.dataset.url, { verdicts, bulk, audit, seen });
  }

  post(url, body) {
    const token = uuid();
    this.#add({ token, url, body: { token, ...body } });
    return token;
  }

  undo(token) {
    this.#add({ token, url: `${this.indicator.dataset.url}${token}/undo/`, body: {} });
  }

  #add(item) {
    item.key = `${this.prefix}${Date.now()}:${String(this.#serial++).padStart(8, "0")}:${item.token}`;
    localStorage.setItem(item.key, JSON.stringify(item));
    this.waiting.push(item);
    this.#send();
  }

  async #send() {
    if (this.#sending || !this.waiting.length) return;
    this.#sending = true;
    this.#show(t`Saving…`);
    let refused = 0;
    for (let failures = 0; this.waiting.length; ) {
      const item = this.waiting[0];
      const { status, answer } = await this.#post(item);
      const isRefused = [400, 404, 409].includes(status) || answer?.code === "role";
      if (isRefused || [200, 201].includes(status)) {
        failures = 0;
        refused += isRefused;
        localStorage.removeItem(this.waiting.shift().key);
        this.dispatchEvent(new CustomEvent(isRefused ? "refused" : "saved", { detail: { ...answer, token: item.token } }));
      } else {
        const count = this.waiting.length;
        this.#show([401, 403].includes(status) ? t`${count} not saved: sign in again in a new tab…` : t`${count} not saved: retrying…`, true);
        await new Promise((wake) => setTimeout(wake, Math.min(250 * 2 ** failures++, LONGEST_WAIT_MS)));
      }
    }
    this.#sending = false;
    this.#show(refused ? t`${refused} refused` : t`✓ Saved`, refused > 0);
    this.dispatchEvent(new Event("empty"));
  }

  async #post({ url, body }) {
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json", ...csrfHeader() },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, answer: await response.json() };
    } catch {
      return { status: 0 };
    }
  }

  #show(text, trouble = false) {
    this.indicator.textContent = text;
    this.indicator.classList.toggle("trouble", trouble);
  }
}

const indicator = document.getElementById("save-state");
export const outbox = indicator && new Outbox(indicator);
