import random

import pytest

from claimscope.nlp.relations.statements import statements
from claimscope.nlp.relations.table import statement_table
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.syntax.sentence import Sentence
from tests.nlp.relations.trees import parsed

RIVER = "that/IN/mark/safe the/DT/det/river river/NN/nsubj/safe was/VBD/cop/safe safe/JJ/{}"


@pytest.fixture(autouse=True)
def no_filter(monkeypatch):
    monkeypatch.setattr("claimscope.nlp.relations.confidence._shipped", dict)


def rows(notation, *columns, pairs=False):
    table = statement_table([("1", [parsed(notation)])], 0, pairs)
    return table.select("subject", "relation", "object", *columns).rows()


@pytest.mark.parametrize(
    ("frame", "attachment", "expected"),
    [
        (
            "Officials/NNS/nsubj/believed once/RB/advmod/believed believed/VBD/root/-",
            "ccomp/believed",
            ("Officials", "believed", "affirms"),
        ),
        (
            "Officials/NNS/nsubj/denied denied/VBD/root/-",
            "ccomp/denied",
            ("Officials", "denied", "denies"),
        ),
        (
            "Officials/NNS/nsubj/say did/VBD/aux/say not/RB/advmod/say say/VB/root/-",
            "ccomp/say",
            ("Officials", "did not say", "open"),
        ),
        (
            "Officials/NNS/nsubj/denied denied/VBD/root/- reports/NNS/obj/denied",
            "acl/reports",
            ("Officials", "denied reports", "denies"),
        ),
        ("Nobody/NN/nsubj/said said/VBD/root/-", "ccomp/said", ("Nobody", "said", "open")),
        (
            "It/PRP/expl/false is/VBZ/cop/false false/JJ/root/-",
            "csubj/false",
            (None, "is false", "denies"),
        ),
        (
            "Lee/NNP/nsubj/denied denied/VBD/root/- Kim/NNP/nsubj/said said/VBD/ccomp/denied",
            "ccomp/said",
            ("Kim", "said", "open"),
        ),
    ],
)
def test_a_reported_clause_is_never_a_bare_fact(frame, attachment, expected):
    found = rows(f"{frame} {RIVER.format(attachment)}", "source", "source_verb", "source_stance")
    assert [row[3:] for row in found if row[:3] == ("the river", "was", "safe")] == [expected]


@pytest.mark.parametrize(
    ("tail", "verb"),
    [
        ("Lee/NNP/nsubj/said said/VBD/parataxis/leaks", "said"),
        ("according/VBG/case/Lee to/IN/fixed/according Lee/NNP/obl/leaks", "according to"),
    ],
)
def test_a_source_may_follow_its_clause(tail, verb):
    clause = "It/PRP/nsubj/leaks leaks/VBZ/root/- oil/NN/obj/leaks ,/,/punct/leaks"
    found = rows(f"{clause} {tail}", "source", "source_verb")
    assert found[0] == ("It", "leaks", "oil", "Lee", verb)


def test_what_a_denial_takes_for_granted_is_not_denied():
    found = rows(
        """Lee/NNP/nsubj/denied denied/VBD/root/- Mines/NNS/nsubj/leak ,/,/punct/old
        which/WDT/nsubj/old are/VBP/cop/old old/JJ/acl:relcl/Mines ,/,/punct/old
        leak/VBP/ccomp/denied gas/NN/obj/leak""",
        "source_stance",
    )
    assert found[1:] == [("Mines", "are", "old", "open"), ("Mines", "leak", "gas", "denies")]


def test_a_condition_is_kept_and_is_not_itself_asserted():
    found = rows(
        """If/IN/mark/fail dams/NNS/nsubj/fail fail/VBP/advcl/flood ,/,/punct/fail
        rivers/NNS/nsubj/flood will/MD/aux/flood flood/VB/root/- towns/NNS/obj/flood
        and/CC/cc/ruin ruin/VB/conj/flood crops/NNS/obj/ruin""",
        "condition",
    )
    assert found == [
        ("rivers", "will flood", "towns", "If dams fail"),
        ("rivers", "will ruin", "crops", "If dams fail"),
    ]


def test_a_question_asserts_nothing():
    assert rows("Is/VBZ/cop/safe it/PRP/nsubj/safe safe/JJ/root/- ?/./punct/safe") == []


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        (
            """We/PRP/nsubj/mine do/VBP/aux/mine not/RB/advmod/mine mine/VB/root/- coal/NN/obj/mine
            or/CC/cc/burn burn/VB/conj/mine gas/NN/obj/burn""",
            [("We", "do not mine", "coal", True), ("We", "do not burn", "gas", True)],
        ),
        (
            "No/DT/det/river river/NN/nsubj/safe is/VBZ/cop/safe safe/JJ/root/-",
            [("No river", "is", "safe", True)],
        ),
        (
            """We/PRP/nsubj/found found/VBD/root/- no/DT/det/oil oil/NN/obj/found and/CC/cc/gas
            gas/NN/conj/oil""",
            [("We", "found", "no oil", True), ("We", "found", "no gas", True)],
        ),
        (
            """It/PRP/nsubj/cuts not/RB/advmod/cuts only/RB/advmod/cuts cuts/VBZ/root/-
            bills/NNS/obj/cuts""",
            [("It", "not only cuts", "bills", False)],
        ),
    ],
)
def test_negation_reaches_every_statement_that_it_covers(notation, expected):
    assert rows(notation, "negated") == expected


def test_lists_with_and_are_split_and_others_are_not():
    sentence = "Lee/NNP/nsubj/sells sells/VBZ/root/- oil/NN/obj/sells {}/CC/cc/gas gas/NN/conj/oil"
    assert [row[2] for row in rows(sentence.format("and"))] == ["oil", "gas"]
    assert [row[2] for row in rows(sentence.format("or"))] == ["oil or gas"]
    assert rows(
        """It/PRP/nsubj/lies lies/VBZ/root/- between/IN/case/Hull Hull/NNP/obl/lies
        and/CC/cc/York York/NNP/conj/Hull"""
    ) == [("It", "lies between", "Hull and York")]


CHIEF = """Ann/NNP/nsubj/opened/per Lee/NNP/flat/Ann/per ,/,/punct/chief
    Acme/NNP/nmod:poss/chief/org 's/POS/case/Acme chief/NN/appos/Ann ,/,/punct/chief
    opened/VBD/root/- a/DT/det/mine mine/NN/obj/opened in/IN/case/Peru Peru/NNP/obl/opened/gpe
    in/IN/case/2019 2019/CD/obl/opened/tim"""


def test_an_apposition_is_a_statement_of_its_own():
    assert rows(CHIEF) == [
        ("Ann Lee", "is", "Acme 's chief"),
        ("Ann Lee", "opened", "a mine in Peru in 2019"),
    ]


def test_pairs_join_two_names_by_the_words_between():
    assert [row for row in rows(CHIEF, "object_type", pairs=True) if row[3]] == [
        ("Ann Lee", "is chief of", "Acme", "org"),
        ("Ann Lee", "opened a mine in", "Peru", "gpe"),
        ("Ann Lee", "opened a mine in", "2019", "tim"),
    ]


def test_a_quotation_lends_its_speaker_to_its_other_sentences():
    first = parsed("“/``/punct/leaks It/PRP/nsubj/leaks leaks/VBZ/root/- !/./punct/leaks")
    second = parsed(
        """It/PRP/nsubj/smells smells/VBZ/ccomp/said ”/''/punct/smells Lee/NNP/nsubj/said/per
        said/VBD/root/-"""
    )
    table = statement_table([("1", [first, second])], 0, False)
    assert table.select("relation", "source", "source_verb").row(0) == ("leaks", "Lee", "said")


LABELS = """nsubj nsubj:outer csubj obj obl ccomp xcomp advcl acl acl:relcl conj cc cop aux mark
    aux:pass appos case punct advmod expl parataxis nmod nmod:poss nmod:desc det"""
WORDS = 'said denied if not no which whose there according , “ ” " ? and is call he'


@pytest.mark.parametrize("size", [1, 2, 5, 12, 30, 2000])
def test_any_tree_gives_statements_of_its_own_words(size):
    chance = random.Random(size)
    for _ in range(min(600 // size + 1, 40)):
        sentence = Sentence.of_words(chance.choices(WORDS.split(), k=size))
        order = chance.sample(range(size), size)
        sentence.heads, sentence.labels = [-1] * size, chance.choices(LABELS.split(), k=size)
        for place, word in enumerate(order[1:], 1):
            sentence.heads[word] = order[chance.randrange(max(place - 4, 0), place)]
        sentence.labels[order[0]] = "root"
        sentence.tags = chance.choices(["VBD", "VBG", "VB", "NN", "NNP", "WDT", "PRP"], k=size)
        sentence.entity_tags = chance.choices(["O", "O", "B-per", "B-gpe"], k=size)
        for statement in statements(Tree(sentence)):
            used = {word for slot in statement.slots for word in slot}
            assert used <= {*range(size), "is", "are", "'s"}
        for as_pairs in (False, True):
            table = statement_table([("1", [sentence])], 0, as_pairs)
            assert table["confidence"].is_between(0, 1).all()
