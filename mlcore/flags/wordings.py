"""A claim in plain words for a relation that has only a name."""

import re

from mlcore.flags.patterns import UNSPACED

# Names in common schemas that no rule below words well, by their last words.
_KNOWN = {
    "{head} was born in {tail}.": "place of birth|birth place|birthplace|city of birth|country of birth"
    "|stateorprovince of birth",
    "{head} died in {tail}.": "place of death|death place|city of death|country of death"
    "|stateorprovince of death",
    "{head} was born on {tail}.": "date of birth|birth date",
    "{head} died on {tail}.": "date of death|death date",
    "{head} died of {tail}.": "cause of death",
    "{head} is buried in {tail}.": "place of burial",
    "{tail} is buried in {head}.": "interred here",
    "{head} lives or lived in {tail}.": "place lived|places lived|residence|places of residence"
    "|cities of residence|countries of residence|stateorprovinces of residence|live in",
    "{head} is from {tail}.": "origin|country of origin",
    "{head} is a citizen of {tail}.": "nationality|country of citizenship",
    "{head} studied at {tail}.": "schools attended|institution|alma mater|education|educated at",
    "{head} works or worked for {tail}.": "company|employer|employee of|work for",
    "{head} is or was married to {tail}.": "spouse|spouse s",
    "{tail} is a child of {head}.": "children|child",
    "{head} is {tail} years old.": "age",
    "{head} was charged with {tail}.": "charges",
    "{head} is also known as {tail}.": "alternate names|alias",
    "{head} is headquartered in {tail}.": "headquarters|headquarters location|place of headquarters"
    "|city of headquarters|country of headquarters|stateorprovince of headquarters|org based in",
    "{tail} founded {head}.": "founders|founder|founded by",
    "{head} was founded in {tail}.": "place founded|location of formation|inception|org founded",
    "{tail} is a leader of {head}.": "top members employees",
    "{tail} is located in {head}.": "contains|contains administrative territorial entity",
    "{head} is located in {tail}.": "location|locations|country"
    "|located in the administrative territorial entity",
    "{head} killed {tail}.": "kill",
    "{head} is the capital of {tail}.": "capital of",
    "{head} is a {tail}.": "instance of|occupation|profession|title",
}
_WORDING_OF = {name: wording for wording, names in _KNOWN.items() for name in names.split("|")}
_WIKIDATA = {
    **{17: "country", 19: "place of birth", 20: "place of death", 22: "father", 25: "mother", 26: "spouse"},
    **{27: "nationality", 30: "continent", 31: "instance of", 36: "capital", 37: "official language"},
    **{39: "position held", 40: "child", 47: "shares border with", 50: "author", 54: "plays for"},
    **{57: "director", 69: "educated at", 86: "composer", 101: "field of work", 102: "political party"},
    **{103: "native language", 106: "occupation", 108: "employer", 112: "founded by", 127: "owned by"},
    **{131: "located in", 136: "genre", 138: "named after", 140: "religion", 150: "contains", 155: "follows"},
    **{156: "followed by", 159: "headquarters", 161: "cast members", 166: "awards", 170: "creator"},
    **{175: "performer", 176: "manufacturer", 178: "developer", 264: "record label", 276: "location"},
    **{279: "subclass of", 355: "subsidiaries", 361: "part of", 463: "member of", 495: "country of origin"},
    **{527: "has part", 551: "residence", 569: "date of birth", 570: "date of death", 571: "inception"},
    **{577: "publication date", 641: "sport", 740: "place founded", 749: "parent organization"},
    **{937: "work location", 1303: "instrument", 1376: "capital of", 3373: "siblings"},
}  # fmt: skip
_PREPOSITIONS = frozenset({"of", "in", "at", "by", "to", "for", "with", "from", "on", "after", "as", "into"})
_AUXILIARIES = frozenset({"is", "are", "was", "were", "has", "have", "had"})
_PARTICIPLES = frozenset(
    {"born", "known", "made", "written", "built", "found", "held", "sold", "set", "shot"}
)
# They happen to their subject; other participles are done to it.
_ACTIVE = frozenset(
    {
        "lived",
        "died",
        "worked",
        "studied",
        "played",
        "graduated",
        "moved",
        "served",
        "starred",
        "participated",
    }
)
_VERBS = frozenset(
    {"affects", "causes", "directs", "employs", "follows", "includes", "inhibits", "activates", "kills"}
    | {"knows", "leads", "likes", "met", "owns", "plays", "prevents", "produces", "regulates", "speaks"}
    | {"treats", "uses", "wrote"}
)


def wording_from_name(name: str) -> str:
    """It reads Freebase, TACRED, Wikidata, SemEval and plain spellings."""
    if re.search(f"[{UNSPACED}]", name):
        return f"{{head}}的{name}是{{tail}}。"
    if name[0].isupper() and (roles := re.fullmatch(r"(\w+)-(\w+)\(e([12]),\s*e[12]\)", name)):
        first, second = ("{tail}", "{head}") if roles[3] == "2" else ("{head}", "{tail}")
        return f"{first} is the {roles[1].lower()}, and {second} is its {roles[2].lower()}."
    phrase = _phrase(name)
    if name.lower().startswith("org:") and f"org {phrase}" in _WORDING_OF:
        return _WORDING_OF[f"org {phrase}"]
    return _WORDING_OF.get(phrase) or _by_grammar(phrase.split() or ["related", "to"])


def _phrase(name: str) -> str:
    last = re.split(r"[/:#.]", name.replace("members/", "members_").rstrip("/."))[-1]
    if number := re.fullmatch(r"P(\d+)", last):
        return _WIKIDATA.get(int(number[1]), "related to")
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last))).lower()


def _by_grammar(words: list[str]) -> str:
    first, last, phrase = words[0], words[-1], " ".join(words)
    article = "is an " if first[0] in "aeiou" else "is a "
    past = first.endswith("ed") or first in _PARTICIPLES
    if first == "has" and len(words) > 1 and last not in _PREPOSITIONS:
        return (
            _by_grammar(["part" if word == "parts" else word for word in words[1:]])
            if last != "part"
            else "{tail} is part of {head}."
        )
    if first in _AUXILIARIES or first in _ACTIVE or first in _VERBS:
        return f"{{head}} {phrase} {{tail}}."
    if last in _PREPOSITIONS:
        if past:
            verb = "was" if first in ("born", "founded") or last == "by" else "is"
            return f"{{head}} {verb} {phrase} {{tail}}."
        return f"{{head}} {'' if first.endswith('s') and last != 'of' else article}{phrase} {{tail}}."
    if past and not last.endswith("s"):
        return f"{{head}} {first} {{tail}}."
    if any(word.endswith("s") and not word.endswith(("ss", "us", "is")) for word in (first, last)):
        return f"{{tail}} is one of the {phrase} of {{head}}."
    if _PREPOSITIONS & set(words[:-1]) and last in (
        "org",
        "organization",
        "organisation",
        "company",
        "person",
        "country",
        "team",
    ):
        return (
            _by_grammar(words[:-1])
            if words[-2] in _PREPOSITIONS
            else f"The {phrase} of {{head}} is {{tail}}."
        )
    return f"The {phrase} of {{head}} is {{tail}}."
