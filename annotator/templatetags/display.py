import json
import re
from collections.abc import Iterable
from html import escape
from itertools import pairwise
from math import ceil, floor
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from annotator.i18n.messages import translated
from annotator.models import Relation
from annotator.services.exports import data_card
from annotator.services.review.sentences import Sentence
from annotator.services.store import schema
from mlcore.data import Document, Span
from mlcore.flags.audit import Estimate

register = template.Library()
register.filter("t", translated)
ROLES = {"{head}": "head", "{tail}": "tail"}


def marked(text: str, spans: Iterable[tuple[Span, str]]) -> SafeString:
    """Escaped text with a class on each span. Spans may overlap."""
    opening: dict[int, list[tuple[int, str]]] = {0: [], len(text): []}
    for (start, end), role in spans:
        opening.setdefault(start, []).append((end, role))
        opening.setdefault(end, [])
    parts = []
    active: list[tuple[int, str]] = []
    for start, end in pairwise(sorted(opening)):
        active = [span for span in (*active, *opening[start]) if span[0] > start]
        piece, roles = escape(text[start:end]), " ".join({role: None for _, role in active})
        parts.append(f'<mark class="{roles}">{piece}</mark>' if roles else piece)
    return mark_safe("".join(parts))


@register.simple_tag
def highlight(text: str, head: Any, tail: Any, offset: int = 0) -> SafeString:
    """`head` and `tail` are spans or mentions; `offset` is where the text starts in their document."""
    spans = [
        ((start - offset, end - offset), role)
        for one, role in ((head, "head"), (tail, "tail"))
        for start, end in ([one] if isinstance(one, tuple) else one.parts)
    ]
    return marked(text, spans)


@register.simple_tag
def sentence(found: Sentence) -> SafeString:
    return highlight(found.row.text, found.row.head, found.row.tail)


@register.simple_tag
def example(found: dict[str, Any]) -> SafeString:
    return highlight(found["text"], tuple(found["head"]), tuple(found["tail"]))


@register.simple_tag
def highlight_mentions(document: Document, length: int) -> SafeString:
    spans = [
        (part, "mention") for mention in document.mentions for part in mention.parts if part[1] <= length
    ]
    return marked(document.text[:length] + "…" * (len(document.text) > length), spans)


@register.simple_tag
def highlight_item(mistake: dict[str, Any], item: dict[str, Any]) -> SafeString:
    """One side of a mistake: a mention, or a head and a tail."""
    spans = [(start - mistake["offset"], end - mistake["offset"]) for start, end in item["spans"]]
    return marked(mistake["text"], zip(spans, ("head", "tail"), strict=False))


@register.simple_tag
def heat(found: dict[str, Any], shown: dict[str, Any]) -> SafeString:
    """A sentence with each word in one of five shades. Attention that is spread evenly leaves it pale."""
    weighed = [
        (span, weight)
        for span, weight in zip(shown["spans"], shown["weights"], strict=True)
        if span[0] < span[1]
    ]
    sizes = [abs(weight) for _, weight in weighed] or [0]
    least, most = min(sizes), max(sizes) or 1
    shades = [
        (span, f"{'for' if weight > 0 else 'against'}-{round(5 * (abs(weight) - least) / most)}")
        for span, weight in weighed
    ]
    return marked(found["text"], [*shades, (found["head"], "is-head"), (found["tail"], "is-tail")])


@register.filter
def claim_wording(relation: Relation) -> str:
    return translated(schema.claim_wording(relation)) if relation.is_na else schema.claim_wording(relation)


@register.filter
def duration(seconds: float) -> str:
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"about {seconds / size:.0f} {unit}"
    return "about a minute" if seconds > 40 else "under a minute"


@register.filter
def apart(distance: int) -> str:
    return f"{distance} sentence{'s' * (distance > 1)} apart" if distance else "in one sentence"


@register.filter
def signed(value: float) -> str:
    return f"{round(value, 3) + 0:+.3f}".replace("-", "−")


@register.filter
def at(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def joined_spans(spans: Iterable[Span]) -> str:
    """As the editor's address takes them."""
    return "-".join(str(edge) for span in spans for edge in span)


@register.filter
def points(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


@register.simple_tag
def claim(wording: str, head: Any = "head", tail: Any = "tail") -> SafeString:
    names = {"{head}": str(head), "{tail}": str(tail)}
    parts = re.split(r"(\{head\}|\{tail\})", wording)
    return mark_safe(
        "".join(
            f'<mark class="{ROLES[part]}" dir="auto">{escape(names[part])}</mark>'
            if part in ROLES
            else escape(part)
            for part in parts
        )
    )


@register.filter
def percent(share: float | None, of: float = 1) -> str:
    """Only certainty shows as 0% or 100%."""
    if share is None or not of:
        return "–"
    return f"{min(max(share / of, 0.01), 0.99) if 0 < share < of else share / of:.0%}"


@register.filter
def interval(figure: Estimate | None) -> str:
    """Rounded outwards."""
    return (
        f"{floor(100 * figure.low + 1e-9)}–{ceil(100 * figure.high - 1e-9)}%"
        if figure and figure.low < figure.high
        else ""
    )


@register.filter
def complement(share: float) -> float:
    return 1 - share


@register.filter
def pairs(mapping: dict[str, Any]) -> Any:
    """`mapping.items` would find a user's type that is called "items"."""
    return mapping.items()


register.filter(data_card.changes)


@register.filter
def plain(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@register.simple_tag(takes_context=True)
def remember(context: template.Context, form: Any = None, **values: Any) -> SafeString:
    """What a form showed at first, so that saving it overwrites nobody's later change."""
    values |= {field.name: field.initial for field in form or ()}
    return format_html(
        '<input type="hidden" name="was" value="{}">',
        context["request"].POST.get("was") or json.dumps(values),
    )


@register.filter
def as_words(name: str) -> str:
    return name.replace("_", " ").capitalize()


@register.filter
def without_stop(wording: str) -> str:
    return wording.rstrip(".。")
