"""Python's texts are translated when shown, so a stored title or error comes in each reader's language."""

import re
from functools import cache

from django.conf import settings
from django.utils.functional import lazy
from django.utils.translation import get_language, gettext, trans_real

LONGEST = 600
_SLOT = re.compile(r"\{(\d+)\}")


def translated(value: object) -> str:
    """A text that the catalogue lacks stays as it is."""
    text, language = str(value), get_language()
    if language == settings.LANGUAGE_CODE or not 0 < len(text) <= LONGEST:
        return text
    if (whole := gettext(text)) != text:
        return whole
    for pattern, english in _patterns(language):
        if found := pattern.fullmatch(text):
            # What stands in quotes is the user's.
            parts = [
                part if f"“{{{at}}}" in english else translated(part)
                for at, part in enumerate(found.groups())
            ]
            return _SLOT.sub(lambda slot: parts[int(slot[1])], gettext(english))  # noqa: B023
    first, *rest = re.split(r"(?<=[.?]) (?=[A-Z“])", text, maxsplit=1)
    if not rest:
        return text
    first = translated(first)
    return first + " " * first[-1].isascii() + translated(*rest)


translated_later = lazy(translated, str)


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    """The most particular first."""
    catalogue = trans_real.translation(language)._catalog  # type: ignore[attr-defined]
    known = [key for key, _ in catalogue.items() if isinstance(key, str) and "{0}" in key]
    words = {key: _SLOT.split(key)[::2] for key in known if "{s}" not in key and "<" not in key}
    ranked = sorted(words, key=lambda key: -len("".join(words[key])))
    return [
        (re.compile("((?:(?![.?] [A-Z]).)*?[.?]?)".join(map(re.escape, words[key])), re.DOTALL), key)
        for key in ranked
    ]
