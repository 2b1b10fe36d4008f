import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from transformers import AutoTokenizer

from mlcore.bags.markers import subwords
from mlcore.data import Mention, Row
from tests.made_up import marked


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return AutoTokenizer.from_pretrained(tiny_encoder)


def test_markers_carry_the_types_and_nest(tokenizer):
    row = marked("the [New_{York}] @ city")
    [tokens] = subwords([replace(row, head=replace(row.head, type="CITY"))], tokenizer)
    words = tokenizer.convert_ids_to_tokens(tokens.words.tolist())
    assert " ".join(words) == "the @ * city * New # York @ # @ city"
    assert (tokens.head.tolist(), tokens.tail.tolist()) == ([[1, 9]], [[6, 10]])


@st.composite
def rows(draw):
    text = draw(st.text("a @#_\n中😀é", min_size=1, max_size=12))
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    return Row(text, Mention(*draw(spans)), Mention(*draw(spans)))


@given(st.lists(rows(), min_size=1, max_size=3))
def test_each_mention_runs_from_marker_to_marker_over_its_own_text(tokenizer, some):
    [tokens] = subwords(some, tokenizer)
    words, joined, first = (
        tokenizer.convert_ids_to_tokens(tokens.words.tolist()),
        "\n".join(r.text for r in some),
        0,
    )
    for row, length, *spans in zip(some, tokens.lengths, tokens.head, tokens.tail, strict=True):
        for mention, sign, (start, end) in zip(
            (row.head, row.tail), "@#", first + np.array(spans), strict=True
        ):
            assert words[start] == words[end - 1] == sign
            covered = "".join(
                joined[a:b] for a, b in zip(tokens.starts[start:end], tokens.ends[start:end], strict=True)
            )
            assert covered == "".join(row.text[mention.start : mention.end].replace("_", " ").split())
        first += length
