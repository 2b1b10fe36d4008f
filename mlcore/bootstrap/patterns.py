"""The patterns that a stretch of text between two mentions fits. `…` stands for any words.

Ten seeds seldom share a whole wording, so parts of it count as patterns too.
"""

import re
from calendar import month_name
from functools import lru_cache

from mlcore.flags.patterns import UNSPACED, WORD

_MONTH = f"(?:{'|'.join(month_name[1:])})"
_NUMBER_OR_DATE = re.compile(rf"(?:{_MONTH} )?\d+(?:(?: {_MONTH})?,? \d+)*")
_KEYWORD = re.compile(rf"[^\W\d]{{4,}}|[{UNSPACED}]")
_LONGEST_WHOLE = 6
_LONGEST_GAP = 20
_KEYWORDS = 4


@lru_cache(maxsize=2**16)
def patterns_of(between: str) -> tuple[str, ...]:
    words = WORD.findall(_NUMBER_OR_DATE.sub("0", between).lower())
    if len(words) > _LONGEST_GAP:
        return ()
    found = [words] if len(words) <= _LONGEST_WHOLE else []
    if len(words) >= 2:
        found.append(["…", *words[-2:]])
        keywords = [word for word in words[:-1] if _KEYWORD.fullmatch(word)]
        found += (["…", word, "…", words[-1]] for word in keywords[-_KEYWORDS:])
    if len(words) >= 3:
        found += ["…", *words[-3:]], [*words[:2], "…", words[-1]]
    return tuple(dict.fromkeys(map(" ".join, found)))
