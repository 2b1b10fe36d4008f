"""Using the editor with the mouse and the keys. The benchmarks do too."""

from playwright.sync_api import expect

EDGES = """([words, skip]) => {
  const nodes = [...document.querySelectorAll(".line span")].map((span) => span.firstChild).filter(Boolean);
  const whole = nodes.map((node) => node.data).join("");
  let start = -1;
  for (let n = 0; n <= skip; n++) start = whole.indexOf(words, start + 1);
  const point = (at, isEnd) => {
    const node = nodes.find((node) => at < node.length + isEnd || ((at -= node.length), false));
    node.parentElement.parentElement.scrollIntoView({ block: "nearest" });
    const range = new Range();
    range.setStart(node, at);
    const { x, y, height } = range.getBoundingClientRect();
    return [x, y + height / 2];
  };
  return [point(start, false), point(start + words.length, true)];
}"""


class Editor:
    def __init__(self, page):
        self.page, self.actions = page, 0

    def select(self, words, skip=0):
        start, end = self.page.evaluate(EDGES, [words, skip])
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
        self.actions += 1

    def click(self, words, skip=0):
        start, end = self.page.evaluate(EDGES, [words, skip])
        self.page.mouse.click((start[0] + end[0]) / 2, start[1])
        self.actions += 1

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.actions += 1

    def mark(self, words, key, skip=0):
        self.select(words, skip)
        self.press(key)

    def relate(self, head, tail, key):
        self.click(head)
        self.click(tail)
        self.press(key)

    def name(self, key, typed):
        self.press(key)
        self.page.get_by_role("combobox").fill(typed)
        self.press("Enter")
        expect(self.page.locator("#picker")).to_be_hidden()

    def saved(self):
        expect(self.page.locator("#save-state")).to_have_text("✓ Saved")
