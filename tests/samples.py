"""One small model-written file for each format of annotated data. All say that Ada left London."""

import json

TEXT = "😀 Ada left London ."
WORDS = TEXT.split()


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def studio_span(key, start, end, kind):
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": [kind]}
    return {"id": key, "type": "labels", "to_name": "text", "value": value}


ADA, LONDON = {"start": 2, "end": 5, "label": "Person"}, {"start": 11, "end": 17, "label": "Place"}
STUDIO_RESULTS = [
    studio_span("a", 2, 5, "Person"),
    studio_span("b", 11, 17, "Place"),
    {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left", "labels": ["left"]},
]
SAMPLES = {
    "doccano": lines(
        {
            "text": TEXT,
            "entities": [
                {"id": 7, "label": "Person", "start_offset": 3, "end_offset": 6},
                {"id": 8, "label": "Place", "start_offset": 12, "end_offset": 18},
            ],
            "relations": [{"id": 1, "from_id": 7, "to_id": 8, "type": "left"}],
        }
    ),
    "labelstudio": json.dumps(
        [{"id": 1, "data": {"text": TEXT}, "annotations": [{"result": STUDIO_RESULTS}]}]
    ),
    "prodigy": lines(
        {
            "text": TEXT,
            "spans": [ADA, LONDON],
            "relations": [{"head_span": ADA, "child_span": LONDON, "label": "left"}],
            "answer": "accept",
        },
        {"text": "Left out.", "spans": [], "relations": [], "answer": "reject"},
    ),
    "tacred": json.dumps(
        [{"token": WORDS, "relation": "left", "subj_start": 1, "subj_end": 1, "obj_start": 3, "obj_end": 3}]
    ),
    "fewrel": json.dumps(
        {"left": [{"tokens": WORDS, "h": ["ada", "Q1", [[1]]], "t": ["london", "Q2", [[3]]]}]}
    ),
    "dygie": lines(
        {
            "doc_key": "d",
            "sentences": [["Hello", "."], WORDS],
            "ner": [[], [[3, 3, "Person"], [5, 5, "Place"]]],
            "relations": [[], [[3, 3, 5, 5, "left"]]],
        }
    ),
    "docred": json.dumps(
        [
            {
                "title": "d",
                "sents": [WORDS],
                "vertexSet": [[{"sent_id": 0, "pos": [1, 2]}], [{"sent_id": 0, "pos": [3, 4]}]],
                "labels": [{"h": 0, "t": 1, "r": "left", "evidence": [0]}],
            }
        ]
    ),
    "pubtator": f"1|t|A title.\n1|a|{TEXT}\n1\t11\t14\tAda\tPerson\tP1\n"
    "1\t20\t26\tLondon\tPlace\tL1\n1\tleft\tP1\tL1\n",
    "webanno": "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|label\n#T_RL=custom.Relation|label|"
    "BT_custom.Span\n\n\n"
    f"#Text={TEXT}\n1-1\t0-2\t😀\t_\t_\t_\n1-2\t3-6\tAda\tPerson\t_\t_\n1-3\t7-11\tleft\t_\t_\t_\n"
    "1-4\t12-18\tLondon\tPlace\tleft\t1-2\n1-5\t19-20\t.\t_\t_\t_\n",
    "opennre": lines(
        {
            "token": WORDS,
            "h": {"name": "Ada", "pos": [1, 2]},
            "t": {"name": "London", "pos": [3, 4]},
            "relation": "left",
        }
    ),
    "spert": json.dumps(
        [
            {
                "tokens": WORDS,
                "entities": [
                    {"type": "Person", "start": 1, "end": 2},
                    {"type": "Place", "start": 3, "end": 4},
                ],
                "relations": [{"type": "left", "head": 0, "tail": 1}],
            }
        ]
    ),
    "semeval": '1\t"😀 <e1>Ada</e1> left <e2>London</e2> ."\nleft\nComment:\n\n',
    "table": f"sentence,relation,head,head_offset,tail,tail_offset\n{TEXT},left,Ada,3,London,12\n",
    "nre": f"Q1\tQ2\tAda\tLondon\tleft\t{TEXT} ###END###\n",
}
KNOWLEDGE = {
    "turtle": "@prefix : <http://example.org/> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    ':q1 rdfs:label "Ada"@en, "艾达"@zh ; a :Person ; :left :London .\n',
    "ntriples": "<http://example.org/Ada> <http://example.org/left> <http://example.org/London> .\n",
    "sparql.csv": "person,personLabel,property,place,placeLabel\n"
    "http://www.wikidata.org/entity/Q1,Ada,left,http://www.wikidata.org/entity/Q2,London\n",
    "sparql.tsv": "?person\t?personLabel\t?property\t?place\t?placeLabel\n"
    '<http://www.wikidata.org/entity/Q1>\t"Ada"@en\t"left"\t<http://www.wikidata.org/entity/Q2>\t"London"@en\n',
    "sparql.json": json.dumps(
        {
            "head": {"vars": ["subject", "subjectLabel", "predicate", "object"]},
            "results": {
                "bindings": [
                    {
                        "subject": {"type": "uri", "value": "http://www.wikidata.org/entity/Q1"},
                        "subjectLabel": {"type": "literal", "value": "Ada", "xml:lang": "en"},
                        "predicate": {"type": "uri", "value": "http://example.org/left"},
                        "object": {"type": "uri", "value": "http://dbpedia.org/resource/London"},
                    }
                ]
            },
        }
    ),
    "table": "Object;Predicate;Subject\nLondon;left;Ada\n",
}


def claims(items):
    """The head's words, the relation and the tail's words of every label or triple."""
    found = []
    for item in items:
        kind = type(item).__name__
        if kind == "Triple":
            found.append((item.head.name, item.predicate, item.tail.name))
        elif kind == "Row":
            found.append((item.head.words(item.text), item.relation, item.tail.words(item.text)))
        elif kind == "Document":
            words = [mention.words(item.text) for mention in item.mentions]
            found += [(words[label.head], label.relation, words[label.tail]) for label in item.labels]
        elif kind == "BadRow":
            found.append(str(item))
    return found
