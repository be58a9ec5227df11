"""Code written for numexpr, after changing the import; and what a notebook shows."""

import numpy as np
import pytest

import fusecast as ne
from oracle import assert_same

a, b = np.arange(3.0), np.full(3, 2.0)


def test_keywords():
    settings = {"truediv": "auto", "optimization": "moderate", "sanitize": True}
    assert_same(ne.evaluate(ex="a / b", disable_cache=True, **settings), a / b)
    with pytest.raises(TypeError, match="multiple values"):
        ne.evaluate(ex="a", formula="b")
    with pytest.raises(TypeError, match="optimisation"):
        ne.evaluate("a", optimisation="moderate")


def test_validate_returns_the_exception_and_writes_nothing():
    assert isinstance(ne.validate("a +"), SyntaxError)
    assert isinstance(ne.validate("a + missing"), NameError)
    assert isinstance(ne.validate("a + b[1:]"), ValueError)
    out = np.zeros(3)
    assert ne.validate("a + b", out=out) is None
    assert not out.any()
    assert ne.re_evaluate() is out
    assert_same(out, a + b)


def test_a_compiled_formula_takes_its_operands_in_order():
    formula = ne.NumExpr("y - x*pi")
    assert formula.input_names == ("x", "y")
    assert_same(formula(a, b), b - a * np.pi)
    typed = ne.NumExpr("x * y", signature=[("y", np.int64), ("x", np.double)])
    assert_same(typed.run(np.int8([100]), 3), np.array([300.0]))
    with pytest.raises(TypeError, match="safe"):
        typed(a, b)
    with pytest.raises(ValueError, match="expected the operands"):
        typed(a)
    with pytest.raises(ValueError, match="leaves out y"):
        ne.NumExpr("x * y", [("x", float)])


def test_thread_queries():
    try:
        ne.set_num_threads(3)
        assert ne.nthreads == ne.detect_number_of_threads() == 3
    finally:
        ne.set_num_threads(None)
    assert 1 <= ne.ncores == ne.detect_number_of_cores()


def test_explanations_and_reports_display_as_text():
    double = ne.fuse(lambda x: x * 2 + 1)
    double(a)
    for text in [ne.explain("a + b"), ne.explain(ne.lazy(a) + 1), double.report()]:
        assert "\n" in repr(text)
        assert repr(text) == text.rstrip("\n")


def test_a_tree_of_rank_0_is_a_number():
    mean = ne.lazy(a).mean()
    assert f"{mean:.2f} {mean}" == "1.00 1.0"
    assert type(mean.item()) is float
    assert f"{ne.lazy(a)}" == repr(ne.lazy(a))
