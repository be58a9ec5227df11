"""Python classes that join broadcasting."""

import csv
import dataclasses
from pathlib import Path

import numpy as np
import pytest

import fusecast as fc
from fusecast import _winner
from oracle import assert_same


class LabelledStyle(fc.Style):
    def similar(self, tree):
        return Labelled(np.empty(tree.shape, tree.dtype), None)

    def copyto(self, destination, tree, **options):
        super().copyto(destination, tree, **options)
        if isinstance(destination, Labelled):
            labels = (x.value.label for x in tree.leaves() if isinstance(x.value, Labelled))
            destination.label = next(labels, "mixed")


@dataclasses.dataclass
class Labelled:
    values: np.ndarray
    label: str
    __fusecast_style__ = LabelledStyle()

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype, copy=copy)


class Holder:
    """An array of whatever style it is given."""

    def __init__(self, style, values=(1.0, 2.0)):
        self.style, self.values = style, np.array(values)

    @property
    def __fusecast_style__(self):
        return self.style

    def __array__(self, dtype=None, copy=None):
        return self.values


class Telling(fc.Style):
    """Its result is the style itself, which shows who won."""

    def copy(self, tree, **options):
        return self


class A(Telling):
    def rule(self, other):
        return self if isinstance(other, B) else None


class B(Telling):
    def rule(self, other):
        return P() if isinstance(other, C) else None


class C(Telling):
    pass


class P(Telling):
    def rule(self, other):
        return self if isinstance(other, Q) else None


class Q(Telling):
    def rule(self, other):
        return self if isinstance(other, P) else None


class T(Telling):
    free = True

    def rule(self, other):
        return self if other == fc.DenseStyle(0) else None


class Vec(Telling):
    rank = 1

    def at_rank(self, rank):
        return Mat() if rank == 2 else fc.DenseStyle(rank)

    def rule(self, other):
        return other if isinstance(other, Mat) else None


class Mat(Telling):
    rank = 2

    def at_rank(self, rank):
        return fc.DenseStyle(rank)


@dataclasses.dataclass(frozen=True)
class Device(Telling):
    number: int


@pytest.fixture(autouse=True)
def _forget_added_rules(monkeypatch):
    monkeypatch.setattr(_winner, "_added_rules", [])


@pytest.fixture
def p():
    return Labelled(np.array([20.0, 25, 30]), "room-temperature")


def winner_of(formula, **styles):
    return fc.evaluate(formula, {name: Holder(style) for name, style in styles.items()})


def assert_labelled(got, values, label):
    assert isinstance(got, Labelled)
    assert got.label == label
    assert_same(got.values, np.array(values, float))


def test_labelled_vector_by_every_way_in(p):
    assert_labelled(fc.evaluate("p + 273.15"), [293.15, 298.15, 303.15], p.label)
    assert_labelled(fc.evaluate("p*2 + 1"), [41, 51, 61], p.label)
    assert_labelled((fc.lazy(p) * 2 + 1).materialize(), [41, 51, 61], p.label)
    assert_labelled(fc.fuse(lambda p: p * 2 + 1)(p), [41, 51, 61], p.label)
    assert_labelled(fc.fuse(lambda p: p - p.mean())(p), [-5, 0, 5], p.label)


def test_leftmost_label_wins_however_deep(p):
    names = {"p": p, "q": Labelled(np.ones(3), "other"), "a": np.zeros(3)}
    assert_labelled(fc.evaluate("a + (a + (a + -q)) + p", names), [19, 24, 29], "other")
    tree = fc.lazy(p)
    for _ in range(3000):
        tree = 1 + tree
    assert_labelled(tree.materialize(), [3020, 3025, 3030], p.label)


def test_the_destination_joins_in(p):
    a = np.array([1.0, 2, 3])
    assert fc.evaluate("a * 2", out=p) is p
    assert_labelled(p, [2, 4, 6], "mixed")
    assert (fc.lazy(a) * 3).materialize(p) is p
    fc.evaluate("q += a", {"q": p, "a": a})
    assert_labelled(p, [4, 8, 12], "mixed")
    assert fc.evaluate("p + 1", out=a) is a
    assert_same(a, np.array([5.0, 9, 13]))


def test_a_destination_keeps_its_own_loop_in_a_conflict(p):
    fc.evaluate("c + 1", {"c": Holder(C(), [1.0, 2, 3])}, out=p)
    assert_labelled(p, [2, 3, 4], "mixed")


def test_several_destinations_are_written_after_all_is_read(p):
    a = np.ones(3)
    small = np.zeros(3, np.uint8)
    fc.evaluate("a + 1, p + 1, 7", out=(p, a, small))
    assert_same(p.values, np.full(3, 2.0))
    assert_same(a, np.array([21.0, 26, 31]))
    assert_same(small, np.full(3, 7, np.uint8))
    with pytest.raises(ValueError, match="one array per result"):
        fc.evaluate("p, p", out=a)


def test_options_reach_the_engine(p):
    whole = np.zeros(3, int)
    with pytest.raises(TypeError, match="cast"):
        fc.evaluate("p / 2", out=whole)
    assert_same(fc.evaluate("p / 2", out=whole, casting="unsafe"), np.array([10, 12, 15]))
    names = {"p": p, "column": np.ones((3, 1))}
    with pytest.raises(ValueError, match="strict"):
        fc.evaluate("p + column", names, strict=True)
    assert fc.evaluate("p + column", names, align="leading").values.shape == (3, 1)
    with pytest.raises(ValueError, match="cap"):
        fc.evaluate("p + column", names, element_cap=8)


def test_views_and_reductions_are_dense_unless_the_style_says_otherwise(p):
    assert_same(fc.evaluate("p[1:] * 2"), np.array([50.0, 60]))
    assert_same(fc.evaluate("sum(p)"), np.float64(75))

    class Lasting(Telling):
        def viewed(self, rank):
            return self

        def reduced(self, rank):
            return C() if rank == 1 else None

    assert winner_of("x[1:] + 1", x=Lasting()) == Lasting()
    assert winner_of("max(x, keepdims=True) + 1", x=Lasting()) == C()
    assert winner_of("min(x) + 1", x=Lasting()) == 2


def test_shape_dtype_and_explain_run_no_hook(p):
    tree = fc.lazy(Holder(A())) > np.ones((3, 1))
    assert (tree.shape, tree.dtype) == ((3, 2), bool)
    assert fc.explain("p + 1").startswith("LabelledStyle() wins")


def test_all_pairs_resolve_as_in_julia():
    styles = {type(x).__name__: x for x in (A(), B(), C(), P(), Q(), T())}
    styles |= {"vec": Vec(), "mat": Mat(), "conflict": _winner.combine(A(), C())}
    styles |= {f"dense{rank}": fc.DenseStyle(rank) for rank in range(4)}
    failures = {"unknown": "unknown style", "error": "rules disagree"}
    table = (Path(__file__).parents[1] / "data" / "style-pairs.csv").read_text()
    rows = list(csv.reader(table.splitlines()))[1:]
    assert len(rows) == 169
    for left, right, result in rows:
        if result in failures:
            with pytest.raises(TypeError, match=failures[result]):
                _winner.combine(styles[left], styles[right])
        else:
            assert _winner.combine(styles[left], styles[right]) == styles[result], (left, right)


def test_a_conflict_is_dense_and_persists():
    assert_same(winner_of("a + c + b", a=A(), b=B(), c=C()), np.array([3.0, 6]))

    class Jealous(fc.Style):
        refuses_conflict = True

    with pytest.raises(TypeError, match="Jealous and C"):
        winner_of("j + c", j=Jealous(), c=C())


def test_three_arguments_fold_from_the_right():
    assert winner_of("where(c, a, b)", a=A(), b=B(), c=A()) == A()
    assert winner_of("where(p, b, c)", p=P(), b=B(), c=C()) == P()


def test_rank_is_tracked_through_views_and_reductions():
    names = {"v": Holder(Vec()), "cube": Holder(C(), np.ones((2, 2, 2)))}
    assert fc.evaluate("v + cube[0, 0]", names) == Vec()
    assert fc.evaluate("v + cube[0, 0, None]", names) == Mat()
    assert fc.evaluate("v + sum(cube, axis=1)", names) == Mat()
    assert fc.evaluate("v + sum(cube, axis=1, keepdims=True)", names).shape == (2, 1, 2)
    assert fc.evaluate("v + reshape(cube, (4, 2))", names) == Mat()

    class Ranked(Telling):
        rank = 1

    assert fc.evaluate("r + m + r", {"r": Holder(Ranked()), "m": np.ones((2, 2))}).rank == 2


def test_styles_with_different_data_need_a_rule():
    assert winner_of("x + y", x=Device(0), y=Device(0)) == Device(0)
    with pytest.raises(TypeError, match="different data"):
        winner_of("x + y", x=Device(0), y=Device(1))
    fc.add_style_rule(lambda left, right: Device(max(left.number, right.number)))
    assert winner_of("x + y", x=Device(0), y=Device(1)) == Device(1)


def test_added_rules_are_asked_in_both_orders_and_must_agree():
    @fc.add_style_rule
    def c_beats_a(left, right):
        return left if (left, right) == (C(), A()) else None

    assert winner_of("a + c", a=A(), c=C()) == winner_of("c + a", a=A(), c=C()) == C()

    @fc.add_style_rule
    def a_beats_all(left, right):
        return left if left == A() else None

    with pytest.raises(TypeError, match=r"c_beats_a.*a_beats_all"):
        winner_of("a + c", a=A(), c=C())

    @fc.add_style_rule
    def b_beats_c(left, right):
        return left if (left, right) == (B(), C()) else None

    with pytest.raises(TypeError, match=r"'B'.*'b_beats_c'"):
        winner_of("b + c", b=B(), c=C())


def test_a_free_style_needs_no_array():
    class Counting(T):
        def copyto(self, destination, tree, **options):
            destination[...] = len(tree.leaves())

    class Token:
        __fusecast_style__ = Counting()

    names = {"t": Token(), "a": np.zeros(2)}
    assert fc.evaluate("t*2 + t", names) == Counting()
    with pytest.raises(TypeError, match=r"unknown style.*Counting and dense\(1\)"):
        fc.evaluate("t + a", names)
    assert_same(fc.evaluate("t + 1", names, out=names["a"]), np.full(2, 2.0))


def test_faults_in_a_style_are_reported():
    class Raising(fc.Style):
        rank = 0

        def rule(self, other):
            return {A: "A", B: None, fc.DenseStyle: None}[type(other)]

        def at_rank(self, rank):
            raise LookupError("no such rank")

    with pytest.raises(TypeError, match="returned 'A', not a Style"):
        winner_of("x + y", x=Raising(), y=A())
    with pytest.raises(KeyError):
        winner_of("x + y", x=Raising(), y=C())
    with pytest.raises(LookupError, match="no such rank"):
        fc.evaluate("x + a", {"x": Holder(Raising()), "a": np.ones(2)})
    with pytest.raises(TypeError, match="instance of a Style"):
        winner_of("x + 1", x=A)
    with pytest.raises(TypeError, match="function of two styles"):
        fc.add_style_rule(A())


def test_a_style_of_none_or_with_no_hooks_gives_an_ndarray():
    assert_same(winner_of("x + 1", x=None), np.array([2.0, 3]))
    assert_same(winner_of("x + 1", x=fc.Style()), np.array([2.0, 3]))
    assert_same(fc.evaluate("x + 1", {"x": Holder(fc.Style(), 1.0)}), np.float64(2))


def _doubled(x):
    return x * 2


class _Sensor:
    def __init__(self, reading):
        self._reading = reading

    @property
    def reading(self):
        return self._reading


def _updated(p):
    q = p + 0
    alias = q
    q += p
    return alias


@pytest.mark.parametrize(
    "function",
    [
        _updated,
        lambda p: _doubled(p + 0),
        lambda p: np.add(next(iter([p])), p),
        lambda p: next(iter([p])) * 2,
        lambda p: _Sensor(p).reading * [2, 2, 2],
        lambda p: np.where(p > 0, p + p, 0) + 0 * p[::-1].max() * p.shape[0],
    ],
)
def test_a_class_without_operators_works_on_every_path_of_fuse(p, function):
    fused = fc.fuse(function)
    for state in ("warn", "raise") * 10:
        with np.errstate(all=state):
            assert_labelled(fused(p), [40, 50, 60], p.label)


def test_a_style_is_seen_where_numbers_have_passed_many_times(p):
    fused = fc.fuse(lambda x: x * 2)
    assert sum(map(fused, range(100))) == 9900
    assert_labelled(fused(p), [40, 50, 60], p.label)
