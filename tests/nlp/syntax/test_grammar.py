import random
from itertools import combinations, pairwise, product
from math import comb

import pytest

from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.grammar import load_grammar

RULES = """
# A phrase with "with" may belong to the verb or to the noun.
S -> NP VP
VP -> VBD NP | VP PP
NP -> DT NN | NP PP
    | 'we'
PP -> 'with' NP
"""
WORDS = "We saw the heron with a telescope ."
TAGS = ["PRP", "VBD", "DT", "NN", "IN", "DT", "NN", "."]


def test_both_readings_of_an_ambiguous_sentence_are_found():
    parses = load_grammar(RULES).parse(WORDS, TAGS)
    heron, telescope = "(NP (DT the) (NN heron))", "(PP (IN with) (NP (DT a) (NN telescope)))"
    assert [str(tree) for tree in parses.trees()] == [
        f"(S (NP We) (VP (VBD saw) (NP {heron} {telescope})) (. .))",
        f"(S (NP We) (VP (VP (VBD saw) {heron}) {telescope}) (. .))",
    ]


def test_a_sentence_outside_the_language_has_no_tree():
    grammar = load_grammar(RULES)
    assert grammar.parse("saw we", ["VBD", "PRP"]).trees() == []
    assert grammar.parse("").count == 0


def test_a_billion_trees_are_counted_and_not_built():
    parses = load_grammar("S -> S S | 'la'").parse(["la"] * 40)
    assert parses.count == comb(78, 39) // 40  # The Catalan number.
    assert len({str(tree) for tree in parses.trees(5)}) == 5


def _brute_force(rules, symbol, words):
    if symbol not in rules:
        return [f"(X {words[0]})"] if [symbol] == [f"'{word}'" for word in words] else []
    found = []
    for side in rules[symbol]:
        for cuts in combinations(range(1, len(words)), len(side) - 1):
            pieces = [words[start:end] for start, end in pairwise([0, *cuts, len(words)])]
            parts = [_brute_force(rules, *part) for part in zip(side, pieces, strict=True)]
            for trees in product(*parts):
                word = len(side) == 1 and side[0] not in rules
                found.append(f"({symbol} {words[0] if word else ' '.join(trees)})")
    return found


@pytest.mark.parametrize("seed", range(12))
def test_random_grammars_give_the_trees_that_brute_force_gives(seed):
    chance, symbols = random.Random(seed), ["S", "A", "B", "'a'", "'b'"]
    rules = {
        left: sorted(
            {tuple(chance.choices(symbols, k=chance.randint(2, 3))) for _ in range(3)}
            | {(chance.choice(symbols[place + 1 :]),), (chance.choice(symbols[3:]),)}
        )
        for place, left in enumerate(symbols[:3])
    }
    text = "\n".join(f"{left} -> {' | '.join(map(' '.join, rules[left]))}" for left in rules)
    for words in product("ab", repeat=4):
        expected, parses = _brute_force(rules, "S", words), load_grammar(text).parse(words)
        assert parses.count == len(expected)
        assert sorted(map(str, parses.trees(parses.count))) == sorted(expected)


def test_a_file_from_a_word_processor_is_read(tmp_path):
    typed = RULES.replace("'we'", "‘we’").replace("->", "→").replace("\n", "\r\n")
    (tmp_path / "rules.txt").write_bytes(typed.encode("utf-8-sig"))
    assert load_grammar(tmp_path / "rules.txt").parse(WORDS, TAGS).count == 2


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("S -> NP VBD", "no rule for NP"),
        ("S -> A\nA -> S | 'a'", "circle"),
        ("S -> 'a' |", "Line 1 .* empty choice"),
        ("S -> 'a'\nS 'b'", "Line 2 .* not a rule"),
        ("S -> 'new york'", "open quote"),
        ("missing.txt", "neither a file"),
    ],
)
def test_a_faulty_grammar_is_explained(rules, message):
    with pytest.raises(ClaimscopeError, match=message):
        load_grammar(rules)


def test_a_sentence_past_the_limit_is_refused():
    with pytest.raises(ClaimscopeError, match="at most 100 words"):
        load_grammar("S -> S S | 'la'").parse(["la"] * 2000)
