"""The phrases of a template. In each, `{0}` stands for a value and `{s}` for an English plural."""

import re
from collections.abc import Callable

Translate = Callable[[str], str]

_TEMPLATE_TAG = re.compile(r"\{% block layout %\}\w*|\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}|<code\b.*?</code>")
_SHOWS_A_VALUE = re.compile(r"\{\{|<code|\{% (claim|highlight|sentence|example|include)")
_VALUE, _CONTROL = 0xE000, 0xF000  # While the HTML is read, a private character stands for each tag.
_VALUES, _CONTROLS = "[\ue000-\uefff]", "[\uf000-\uf8ff]"
_INLINE = r"</?(?:a|b|mark)\b[^>]*>"
_BREAK = re.compile(rf"(<kbd>.*?</kbd>|(?!{_INLINE})<[^>]*>|{_CONTROLS}|\n| ?· )")
_ATTRIBUTE = re.compile(r'((?:aria-label|title|placeholder|data-confirm)=")([^"]*)')
_ONLY_AROUND_WORDS = re.compile(rf"(?:{_INLINE}[^<]*{_INLINE} *)+|[^<]*{_INLINE}[^<]*")


def translated(source: str, translate: Translate) -> str:
    tags: list[str] = []

    def hide(tag: re.Match[str]) -> str:
        tags.append(tag[0])
        return chr((_VALUE if _SHOWS_A_VALUE.match(tag[0]) else _CONTROL) + len(tags) - 1)

    def source_of(character: re.Match[str]) -> str:
        return tags[ord(character[0]) % 0x1000]

    def phrase(text: str) -> str:
        core = text.strip()
        if _ONLY_AROUND_WORDS.fullmatch(core):
            parts = re.split(f"({_INLINE})", text)
            return "".join(part if at % 2 else phrase(part) for at, part in enumerate(parts))
        plain = re.sub(_VALUES, lambda one: "{s}" if "|pluralize" in source_of(one) else one[0], core)
        markup, values = re.findall(_INLINE, plain), re.findall(_VALUES, re.sub(_INLINE, "", plain))
        bare = re.sub(r"<(/?\w+)[^>]*>", r"<\1>", plain)
        english = re.sub(_VALUES, lambda one: f"{{{values.index(one[0])}}}", bare)
        if not re.search(r"[A-Za-z]{2}", re.sub(r"<.*?>|\{s\}|&\w+;", "", english)):
            return text
        if (other := translate(english)) == english:
            return text
        other = re.sub(_INLINE, lambda _: markup.pop(0), other)
        return text.replace(core, re.sub(r"\{(\d+)\}", lambda one: values[int(one[1])], other))

    def runs(text: str) -> str:
        return "".join(part if at % 2 else phrase(part) for at, part in enumerate(_split(text)))

    hidden = _ATTRIBUTE.sub(lambda one: one[1] + runs(one[2]), _TEMPLATE_TAG.sub(hide, source))
    return re.sub(f"{_VALUES}|{_CONTROLS}", source_of, runs(hidden))


def _split(text: str) -> list[str]:
    """Phrases, and between them what breaks them. Nothing inside an inline tag does."""
    parts: list[str] = []
    start = 0
    for found in re.finditer(rf"({_INLINE})|{_BREAK.pattern}", text):
        if not found[1]:
            parts += text[start : found.start()], found[0]
            start = found.end()
    return [*parts, text[start:]]
