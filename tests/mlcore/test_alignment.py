import gzip
import random
import unicodedata
from itertools import chain
from pathlib import Path

import pytest

from mlcore import formats
from mlcore.alignment import Aligner, AlignSettings, Match
from mlcore.data import NA, Document, Mention
from mlcore.errors import InputError
from mlcore.formats import Entity

TREX = Path(__file__).parents[3] / "shared" / "data" / "align" / "trex"


def aligner(facts, *entities, symmetric=(), **settings):
    """Entities that are not given are named by their id."""
    named = {key: Entity(key, key) for head, _, tail in facts for key in (head, tail)}
    named |= {entity.id: entity for entity in entities}
    return Aligner(named.values(), facts, AlignSettings(**{"na_rate": 0} | settings), symmetric=symmetric)


def claims(aligner, text, mentions=()):
    (matches,) = aligner.align([Document(text, mentions=mentions)])
    return [(match.head.entity, match.relation, match.tail.entity) for match in matches]


def test_a_match_has_document_offsets_and_the_entities_names():
    ada = Entity("Q1", "Ada Lovelace", ("Ada",), "person")
    found = aligner([("Q1", "born in", "London")], ada)
    assert found.align([Document("😀 Hello.  Ada is from London. Bye."), Document("")]) == [
        [
            Match(
                10,
                29,
                Mention(10, 13, "Q1", "Ada Lovelace", "person"),
                Mention(22, 28, "London", "London"),
                "born in",
            )
        ],
        [],
    ]
    assert found.name_counts == {"Ada": 1, "London": 1}


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("York", "Yorkshire", False),
        ("York", "(York's)", True),
        ("York", "New York", False),
        ("York", "New Yorker in York", True),
        ("York", "york", False),
        ("Jose", "Jose\u0301", False),
        ("José", "Jose\u0301", True),
        ("C++", "C++,", True),
        ("St._Louis", "St.\r\n  Louis", True),
        ("Los Angeles", "Los\r\n\r\nAngeles", False),
        ("O'Hare", "O’Hare", True),
        ("Yahoo! Japan", "Yahoo! Japan", True),
        ("Go. Stop", "Go. Stop", True),
        ("杭州", "生于杭州市", True),
        ("IBM", "加入IBM公司", True),
        ("3号线", "13号线", False),
        ("서울", "서울에서", True),
    ],
)
def test_names_match_on_word_boundaries_longest_first(name, text, found):
    facts = [("Ada", "saw", name)]
    assert claims(aligner(facts, Entity("NY", "New York")), f"Ada saw {text}") == (facts if found else [])


@pytest.mark.parametrize(
    ("text", "together"),
    [
        ("Ada met J. K. Rowling and Dr. Watson of the U.S. Army on St. Giles in London.", True),
        ("Ada left. London stayed.", False),
        ("Ada走了。London很大。", False),
        ("Ada\n\nLondon", False),
        ('She said "hello. ' + "This goes on. " * 60 + 'Ada left. London is 5" wide.', False),
    ],
)
def test_pairs_stay_within_a_sentence(text, together):
    assert bool(claims(aligner([("Ada", "in", "London")]), text)) == together


def test_a_pair_gets_every_relation_at_its_closest_mentions():
    found = aligner(
        [("Ada", "died in", "London"), ("Ada", "born in", "London"), ("Ada", "born in", "London")]
    )
    (matches,) = found.align([Document("London is far, but Ada likes London, said Ada")])
    assert [(m.relation, m.head.start, m.tail.start) for m in matches] == [
        ("born in", 19, 29),
        ("died in", 19, 29),
    ]


def test_a_shared_name_is_settled_by_the_triple_that_fits():
    facts = [("fr", "in", "France"), ("tx", "in", "Texas")]
    found = aligner(facts, Entity("fr", "Paris"), Entity("tx", "Paris"), Entity("Ada", "Ada"), na_rate=1)
    labels = claims(found, "Ada saw Paris in Texas.")
    assert {("tx", "in", "Texas"), ("Ada", NA, "tx")} <= set(labels) and "fr" not in chain(*labels)
    assert claims(found, "Ada saw Paris.") == []


def test_namesakes_need_a_mention_each():
    found = aligner([("city", "in", "state")], Entity("city", "Utah"), Entity("state", "Utah"))
    assert claims(found, "Utah is dry.") == []
    assert claims(found, "Utah is in Utah.") == [("city", "in", "state")]


def test_only_the_reverse_of_a_one_way_fact_is_na():
    facts = [("Ada", "knows", "Bob")]
    assert claims(aligner(facts, na_rate=1), "Ada met Bob") == [*facts, ("Bob", NA, "Ada")]
    assert claims(aligner(facts, na_rate=1, symmetric=["knows"]), "Ada met Bob") == facts


def test_na_is_sampled_by_pair_whatever_the_batch():
    entities = [Entity(f"E{number}", f"E{number}") for number in range(1001)]
    documents = [Document(f"E{number} met E{number + 1}.") for number in range(1000)]
    some = aligner([], *entities, na_rate=0.2).align(documents)
    assert 160 < sum(map(bool, some)) < 240
    other = aligner([], *reversed(entities), na_rate=0.2)
    assert [other.align([document])[0] for document in reversed(documents)] == some[::-1]
    more = aligner([], *entities, na_rate=0.5).align(documents)
    assert all(few == many for few, many in zip(some, more, strict=True) if few)


def test_a_banned_name_leaves_the_entitys_other_names():
    us = Entity("us", "United States", ("US",))
    found = aligner([("Ada", "in", "us")], us, banned=("us",), case_sensitive=False)
    assert not claims(found, "Ada told us about the US")
    assert claims(found, "ADA left the united states")


def test_offsets_are_exact_under_folding():
    rng = random.Random(0)
    names = ["Straße Nord", "İzmir", "José Martí", "马云", "ﬁn Été", "서울", "Ωμέγας"]
    noise = [
        "👩‍💻",
        "ß",
        "İİ",
        "e\u0301\u0323",
        "\r\n",
        "\u2028",
        "…",
        "ﬃ",
        "  ",
        "word",
        "\xa0",
        "中文",
        "\1",
    ]
    facts = [(head, "r", tail) for head in names for tail in names if head < tail]
    found = aligner(facts, case_sensitive=False)
    for _ in range(500):
        text, spans = "", {}
        for name in rng.sample(names, 2):
            written = rng.choice([name, name.upper(), name.lower()]).replace(
                " ", rng.choice([" ", "\r\n", "_"])
            )
            written = unicodedata.normalize(rng.choice(["NFC", "NFD"]), written)
            text += "x".join(rng.choices(noise, k=rng.randint(0, 5))) + " "
            spans[name] = (len(text), len(text) + len(written))
            text += written + " x"
        ((match,),) = found.align([Document(text)])
        assert {m.entity: (m.start, m.end) for m in (match.head, match.tail)} == spans


def test_a_long_document_keeps_every_sentence():
    sentences = [f"Ada saw {'a lot of ' * (number % 40)}London." for number in range(400)] + [
        "Ada去了London。"
    ] * 900
    text = " ".join(sentences)
    (matches,) = aligner([("Ada", "in", "London")]).align([Document(text)])
    assert [text[match.start : match.end] for match in matches] == sentences


def test_a_list_of_names_gives_bounded_work():
    entities = [Entity(f"E{number}", f"E{number}") for number in range(3000)]
    found = aligner([("E0", "r", "E200")], *entities, na_rate=1)
    (matches,) = found.align([Document(", ".join(entity.name for entity in entities))])
    assert sum(match.relation == "r" for match in matches) == 1
    assert len(matches) <= 20 * len(entities)
    assert max(match.end - match.start for match in matches) <= 2000


def test_linked_mentions_are_looked_up_by_id_then_name():
    found = aligner(
        [("Q1", "in", "Q2")], Entity("Q1", "Ada"), Entity("Q2", "London"), mentions="linked", na_rate=1
    )
    labels = claims(found, "She met Bob in London", (Mention(15, 21), Mention(0, 3, "Q1"), Mention(8, 11)))
    assert {("Q1", "in", "Q2"), ("Q1", NA, "Bob")} <= set(labels)
    assert claims(found, "Ada is in London") == []


def test_a_tagger_finds_mentions_beyond_its_window(tmp_path):
    import torch
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ada", "london", "saw"]
    config = BertConfig(
        vocab_size=8,
        hidden_size=2,
        num_hidden_layers=0,
        num_attention_heads=1,
        max_position_embeddings=32,
        id2label={0: "O", 1: "B-NAME"},
    )
    model = BertForTokenClassification(config)
    with torch.no_grad():  # A word's own vector says whether it is a name.
        embeddings = model.bert.embeddings
        embeddings.word_embeddings.weight.copy_(torch.eye(2)[[0, 0, 0, 0, 0, 1, 1, 0]] * 10)
        model.classifier.weight.copy_(torch.eye(2))
    model.save_pretrained(tmp_path)
    BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}).save_pretrained(tmp_path)

    text = f"😀 Ada {'saw ' * 100}London"
    ((match,),) = aligner([("Ada", "saw", "London")], mentions="tagger", tagger=str(tmp_path)).align(
        [Document(text)]
    )
    assert match.head == Mention(2, 5, "Ada", "Ada", "NAME")
    assert text[match.tail.start : match.tail.end] == "London"


def test_a_tagger_that_does_not_load_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        aligner([], mentions="tagger", tagger=str(tmp_path))


@pytest.mark.skipif(not TREX.exists(), reason="the T-REx sample is not on this machine")
def test_recall_on_trex():
    triples = list(formats.read_kb(TREX / "kb.csv"))
    facts = [(triple.head.id, triple.predicate, triple.tail.id) for triple in triples]
    found = aligner(facts, *(entity for triple in triples for entity in (triple.head, triple.tail)))
    documents = {document.id: document for document in list(formats.read(TREX / "corpus.jsonl.gz"))[::10]}
    with gzip.open(TREX / "expected.tsv.gz", "rt", encoding="utf-8") as lines:
        expected = {row for line in lines if (row := tuple(line.rstrip("\n").split("\t")))[0] in documents}
    got = {(key, *claim) for key, document in documents.items() for claim in claims(found, document.text)}
    assert len(expected & got) >= 0.97 * len(expected) > 0
