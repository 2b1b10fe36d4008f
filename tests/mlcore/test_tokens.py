import pytest
from msgspec.structs import replace

from mlcore.data import Mention, Row
from mlcore.tokens import hash_words, tokenise
from tests.made_up import marked


@pytest.mark.parametrize(
    ("text", "words", "head", "tail"),
    [
        ("[Ada King], born 1815 in {LONDON}.", "ada king , born 2024 in london .", [0, 2], [6, 7]),
        ("{孔正锡}导演[DVD电影]", "孔 正 锡 导 演 dvd 电 影", [5, 8], [0, 3]),
        ("pro[Berlin]er {Rom}an", "pro berlin er rom an", [1, 2], [3, 4]),
        ("[Bank of {Japan}]", "bank of japan", [0, 3], [2, 3]),
        ("😀😀 [a]\r\n\u00a0{हिन्दी}", "😀 😀 a हिन्दी", [2, 3], [3, 4]),
    ],
)
def test_tokens_and_mention_spans(text, words, head, tail):
    [tokens] = tokenise([marked(text)])
    assert tokens.words.tolist() == hash_words(words.split()).tolist()
    assert (tokens.head.tolist(), tokens.tail.tolist()) == ([head], [tail])


def test_different_words_have_different_hashes():
    words = ["ab", "ba", "a", "aa", "b", ",", ".", "0", "00", "北", "京", "北京"]
    assert len(set(hash_words(words).tolist())) == len(words)


def test_a_rows_own_tokens_are_kept_and_cut_at_mentions():
    plain = marked("[U.S.]-led well-known {北京}, ok")
    own = replace(plain, tokens=[(0, 8), (9, 19), (20, 22), (22, 23), (24, 26)])
    [tokens] = tokenise([own, plain, own])
    expected = hash_words(["U.S.", "-led", "well-known", "北京", ",", "ok"]).tolist()
    assert tokens.lengths.tolist() == [6, 13, 6]
    assert tokens.words[:6].tolist() == tokens.words[-6:].tolist() == expected


def test_punctuation_around_a_given_token_is_not_part_of_its_word():
    [tokens] = tokenise([replace(marked("[a] (Paris), {b}"), tokens=[(0, 1), (2, 10), (11, 12)])])
    assert tokens.words.tolist() == hash_words(["a", "paris", "b"]).tolist()


def test_a_blank_mention_still_has_a_token():
    [tokens] = tokenise([Row("a  b", Mention(1, 2), Mention(4, 4))])
    assert (tokens.lengths.tolist(), tokens.head.tolist(), tokens.tail.tolist()) == ([4], [[1, 2]], [[3, 4]])
