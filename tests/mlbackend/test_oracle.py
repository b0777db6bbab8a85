"""The shift-reduce parser's oracle, against a search through everything that the transitions can do."""

import random
from itertools import combinations

from annotator.corpus.formats.infer_scheme import SchemeBuilder
from mlbackend.learners.contract import Example
from mlbackend.learners.links.shift_reduce import Parse, out_of_reach
from mlbackend.learners.links.transitions import REDUCE, SHIFT, Arc, Move, State, oracle
from tests.helpers import read_path


def most_that_can_be_built(spans, gold):
    """Tries every order of shifts and reductions. Drawing a gold arc whenever it is allowed can do no harm."""
    arc_moves = [Move(way, type) for type in {arc.type for arc in gold} for way in ("left", "right")]
    waiting, seen, most = [State(spans)], set(), 0
    while waiting:
        state = waiting.pop()
        for move in arc_moves:
            if state.allows(move) and state.arc_of(move) in gold:
                state.make(move)
        most = max(most, len(state.arcs))
        for move in filter(state.allows, (SHIFT, REDUCE)):
            after = State(spans, state.next, [*state.stack], {*state.arcs})
            after.make(move)
            if (key := (after.next, tuple(after.stack), frozenset(after.arcs))) not in seen:
                seen.add(key)
                waiting.append(after)
    return most


def rebuilt(spans, gold):
    state = State(spans)
    for move in oracle(spans, gold):
        assert state.allows(move)
        state.make(move)
    assert state.is_final and state.arcs <= gold
    return state.arcs


def crosses(gold):
    ends = sorted({arc.ends for arc in gold})
    return any(a < c < b < d for (a, b), (c, d) in combinations(ends, 2))


def test_the_oracle_rebuilds_every_reachable_set_and_the_most_of_any_other():
    chance, reachable = random.Random(0), 0
    for _ in range(400):
        spans = chance.randint(2, 7)
        gold = {Arc(chance.choice("ab"), *chance.sample(range(spans), 2)) for _ in range(chance.randint(0, 9))}
        most = most_that_can_be_built(spans, gold)
        assert len(rebuilt(spans, gold)) == most
        assert (most == len(gold)) == (not crosses(gold))
        reachable += most == len(gold)
    assert 100 < reachable < 350


def test_the_oracle_takes_a_long_essay_in_its_stride():
    gold = {Arc("a", at, at + step) for at in range(5000) for step in (1, 2)}
    assert len(rebuilt(5002, gold)) == 7500


def test_the_oracle_on_sciclaim(data):
    records, sketch = read_path(data / "causal" / "sciclaim", None), SchemeBuilder()
    for record in records:
        sketch.observe(record.markup)
    scheme, lost = sketch.scheme(), []
    for record in records:
        parse = Parse(example := Example(record.text, record.markup), scheme)
        spans, gold = len(parse.spans), set(parse.gold())
        built = rebuilt(spans, gold)
        assert (built == gold) == (not crosses(gold))
        assert spans > 8 or len(built) == most_that_can_be_built(spans, gold)
        assert out_of_reach(example, scheme) == len(record.markup.links) - len(built)
        lost.append(len(gold - built))
    assert len(lost) == 311 and 0 < sum(map(bool, lost)) < 311
