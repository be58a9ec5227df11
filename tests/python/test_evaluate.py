"""`evaluate`: its scopes, options, results and errors."""

import collections
import gc
import inspect
import pickle
import threading
import types
import weakref

import numpy as np
import pytest

import fusecast as fc
from oracle import assert_close, assert_same

MODULE_LEVEL = np.array([1.0, 2.0, 3.0])
A = np.array([[1.0, 2, 3], [4, 5, 6]])
ROW = np.array([100.0, 200, 300])


def test_the_first_examples_of_broadcasting():
    x, y = np.arange(1, 5).reshape(4, 1), np.array([10, 20, 30])
    assert_same(fc.evaluate("A + 10"), np.array([[11.0, 12, 13], [14, 15, 16]]))
    assert_same(fc.evaluate("A + ROW"), np.array([[101.0, 202, 303], [104, 205, 306]]))
    assert_same(fc.evaluate("x + y"), x + y)
    assert_close(fc.evaluate("arctan2(y, x)"), np.arctan2(y, x), 1e-15)


def test_locals_hide_globals():
    assert_same(fc.evaluate("MODULE_LEVEL * 2"), np.array([2.0, 4, 6]))
    assert (lambda MODULE_LEVEL: fc.evaluate("MODULE_LEVEL * 2"))(4) == 8


def test_a_local_dict_is_all_that_a_formula_can_see():
    with pytest.raises(NameError, match="MODULE_LEVEL"):
        fc.evaluate("a * MODULE_LEVEL", {"a": 2})
    assert_same(fc.evaluate("a * MODULE_LEVEL", {"a": 2}, globals()), MODULE_LEVEL * 2)


@pytest.mark.parametrize(
    "mapping", [types.MappingProxyType, collections.ChainMap, collections.UserDict]
)
def test_any_mapping_is_a_scope(mapping):
    assert_same(fc.evaluate("a * pi", mapping({"a": ROW})), ROW * np.pi)
    with pytest.raises(NameError, match="alpha"):
        fc.evaluate("alpah", mapping({"alpha": ROW, 7: ROW}))


def test_a_misspelt_name_gets_the_nearest_in_scope():
    temperature, weights = ROW, [1, 2, 3]  # noqa: F841
    with pytest.raises(NameError, match=r"'temperature'"):
        fc.evaluate("temprature + 1")
    with pytest.raises(NameError, match=r"'temperature'"):
        fc.evaluate("weights * temprature")


def test_names_are_normalised_as_python_does():
    scope = {"\N{GREEK SMALL LETTER MU}": 2}
    assert fc.evaluate("\N{MICRO SIGN} + 1", scope) == 3


def test_the_scope_may_bind_a_constant():
    e = 5
    assert fc.evaluate("e") == e


def test_a_bare_name_in_scope_is_not_overwritten_by_accident():
    t = np.zeros(3)
    with pytest.raises(Exception, match=r"t\[\.\.\.\] ="):
        fc.evaluate("t = ROW * 2; t + 1")
    assert not t.any()
    fc.evaluate("t[...] = ROW * 2")
    assert_same(t, ROW * 2)


@pytest.mark.parametrize("t", ["text", 3.5, np.float32(1), [1, 2], gc])
def test_a_temporary_may_share_its_name_with_anything_else(t):
    assert_same(fc.evaluate("t = ROW * 2; t + 1"), ROW * 2 + 1)


def test_assignment_returns_what_it_wrote():
    z = np.zeros(3)
    operands = {"u": np.array([1, 2, 3]), "v": np.array([10, 20, 30]), "w": np.full(3, 0.5), "z": z}
    assert fc.evaluate("z = u*v + w", operands) is z
    assert_same(z, np.array([10.5, 40.5, 90.5]))
    part = fc.evaluate("z[1:] = 7", operands)
    assert part.base is z
    assert_same(part, np.array([7.0, 7]))
    assert fc.evaluate("z[:0] = 7", operands).shape == (0,)


def test_results_are_ordinary_aligned_arrays():
    for size in (0, 1, 5, 1000, 3_000_000):
        result = fc.evaluate("a + 1", {"a": np.zeros(size)})
        assert type(result) is np.ndarray
        assert result.flags.owndata
        assert result.flags.writeable
        assert result.base is None
        assert result.ctypes.data % 64 == 0
    result = fc.evaluate("ROW + 1")
    result.resize(5, refcheck=False)
    assert_same(result, np.array([101.0, 201, 301, 0, 0]))


def test_a_result_of_rank_0_is_a_scalar():
    assert_same(fc.evaluate("sum(ROW)"), np.float64(600))
    assert_same(fc.evaluate("1 + 2"), np.int64(3))


def test_a_lone_name_gives_a_copy():
    assert not np.shares_memory(fc.evaluate("ROW"), ROW)


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (1, 2, 0)])
def test_order(order, axes):
    x = np.arange(24.0).reshape(2, 3, 4).transpose(axes)
    got, expected = fc.evaluate("x + 1", order=order), np.add(x, 1, order=order)
    assert_same(got, expected)
    assert got.strides == expected.strides


def test_out_and_casting():
    out = np.zeros((2, 3), np.float32)
    assert fc.evaluate("ROW + 1", out=out) is out
    assert_same(out, np.float32([ROW + 1] * 2))
    with pytest.raises(TypeError, match="safe"):
        fc.evaluate("ROW", None, None, out, "K", "safe")
    whole = np.zeros(3, int)
    with pytest.raises(TypeError, match="same_kind"):
        fc.evaluate("ROW / 7", out=whole)
    assert not whole.any()
    assert_same(fc.evaluate("ROW / 7", out=whole, casting="unsafe"), np.array([14, 28, 42]))


def test_several_results():
    total, doubled = fc.evaluate("sum(A), A * 2")
    assert_same(total, np.float64(21))
    assert_same(doubled, A * 2)
    a, b = np.arange(3.0), np.ones(3)
    fc.evaluate("b, a + b", out=(a, b))
    assert_same(np.array([a, b]), np.array([[1.0, 1, 1], [1, 2, 3]]))
    with pytest.raises(ValueError, match="one array per result"):
        fc.evaluate("a, b", out=a)


@pytest.mark.parametrize(
    ("out", "error"),
    [
        (np.zeros(2), ValueError),
        (np.broadcast_to(0.0, 3), ValueError),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,)), ValueError),
        (np.zeros(3, object), TypeError),
        (np.ma.zeros(3, bool), TypeError),
        ([0, 0, 0], TypeError),
    ],
)
def test_bad_out(out, error):
    with pytest.raises(error):
        fc.evaluate("ROW + 1", out=out)


def test_overlap_past_several_blocks():
    p, x = np.ones((300, 300)), np.ones(50_000)
    fc.evaluate("p + p.T", out=p)
    fc.evaluate("x[1:] = x[1:] + x[:-1]")
    assert (p == 2).all()
    assert_same(x, np.r_[1.0, np.full(49_999, 2)])


def test_strict_and_leading_alignment():
    operands = {"x": np.ones(5), "y": np.ones((5, 1))}
    assert fc.evaluate("x + y", operands).shape == (5, 5)
    assert fc.evaluate("x + y", operands, align="leading").shape == (5, 1)
    with pytest.raises(ValueError, match="strict"):
        fc.evaluate("x + y", operands, strict=True)
    assert fc.evaluate("A + ROW", strict=True).shape == (2, 3)
    with pytest.raises(ValueError, match=r"\(2,3\)"):
        fc.evaluate("A + ROW", align="leading")


def test_broadcast_shapes():
    assert fc.broadcast_shapes((4, 1), 3, [], np.array([2, 1, 1])) == (2, 4, 3)
    assert fc.broadcast_shapes() == ()
    assert fc.broadcast_shapes((0,), (1,)) == (0,)
    assert fc.broadcast_shapes((2, 3), (2,), align="leading") == (2, 3)
    for shapes, strict in [([(0,), (3,)], False), ([(5,), (5, 1)], True), ([(-1,)], False)]:
        with pytest.raises(ValueError, match=r"\("):
            fc.broadcast_shapes(*shapes, strict=strict)


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        ("A + A.T", ValueError, r"(?s)add.*\(2,3\).*\(3,2\)"),
        ("A & A", TypeError, "float64"),
        ("uint8(A) + 300", OverflowError, "300"),
        ("int64(A) ** -1", ValueError, "negative"),
        ("1 / 0", ZeroDivisionError, "zero"),
        ("A[2]", IndexError, "2"),
        ("sum(A, axis=2)", np.exceptions.AxisError, "2"),
        ("A +", SyntaxError, r"\^"),
        ("A > 0 & A < 5", SyntaxError, r"\("),
        ("A\0", SyntaxError, "column 2"),
        ("__import__('os')", NameError, "__import__"),
        ("9**9**9", OverflowError, "."),
    ],
)
def test_errors_are_numpys(formula, error, message):
    with pytest.raises(error, match=message):
        fc.evaluate(formula)


@pytest.mark.parametrize(
    ("args", "kwargs", "error"),
    [
        ((), {}, TypeError),
        ((b"1",), {}, TypeError),
        (("1",), {"formula": "2"}, TypeError),
        (("1",), {"optimisation": "moderate"}, TypeError),
        (("1", None, None, None, "K", "safe", True), {}, TypeError),
        (("a", 5), {}, TypeError),
        (("1",), {"order": "Z"}, ValueError),
        (("1",), {"casting": "rough"}, ValueError),
        (("1",), {"align": "left"}, ValueError),
        (("1",), {"memory_cap": -1}, ValueError),
        (("1",), {"element_cap": 1.5}, TypeError),
    ],
)
def test_bad_arguments(args, kwargs, error):
    with pytest.raises(error):
        fc.evaluate(*args, **kwargs)


def test_signature():
    names = list(inspect.signature(fc.evaluate).parameters)
    assert names[:6] == ["formula", "local_dict", "global_dict", "out", "order", "casting"]


def test_caps():
    operands = {"x": np.ones(1000), "p": np.ones((300, 300))}
    huge = (
        "x[:, None, None, None, None] * x[:, None, None, None] * x[:, None, None] * x[:, None] * x"
    )
    for formula in (huge, f"sum({huge})"):
        with pytest.raises(ValueError, match="cap"):
            fc.evaluate(formula, operands, element_cap=10**6)
    with pytest.raises(MemoryError):
        fc.evaluate(huge, operands)
    with pytest.raises(MemoryError, match="cap"):
        fc.evaluate("p = p + p.T", operands, memory_cap=0)
    assert (operands["p"] == 1).all()
    assert fc.evaluate("sum(x * 2)", operands, memory_cap=0, element_cap=1000) == 2000


def test_re_evaluate():
    a, out = np.ones(3), np.zeros(3, np.float32)
    fc.evaluate("a * 2")
    a = np.arange(4)
    assert_same(fc.re_evaluate(), a * 2)
    fc.evaluate("a * 3", {"a": ROW}, out=out)
    fc.explain("a + 1")
    assert fc.re_evaluate({"a": MODULE_LEVEL}) is out
    assert_same(out, np.float32([3, 6, 9]))
    del out
    with pytest.raises(RuntimeError, match="no longer exists"):
        fc.re_evaluate({"a": ROW})
    assert_same(fc.re_evaluate({"a": ROW}, out=np.zeros(3)), ROW * 3)


def test_each_thread_repeats_its_own_formula():
    errors = []

    def repeat():
        with pytest.raises(RuntimeError, match="not called evaluate") as caught:
            fc.re_evaluate()
        errors.append(caught.value)
        fc.evaluate("2")

    fc.evaluate("1")
    thread = threading.Thread(target=repeat)
    thread.start()
    thread.join()
    assert len(errors) == 1
    assert fc.re_evaluate() == 1


def test_nothing_keeps_an_operand_alive():
    a, out = np.ones(3), np.ones(3)
    references = weakref.ref(a), weakref.ref(out)
    fc.evaluate("a + 1", out=out)
    del a, out
    assert [reference() for reference in references] == [None, None]


def test_a_dict_of_locals_that_the_caller_holds_is_left_alone():
    a = 1
    mine = locals()
    fc.evaluate("a + 1")
    assert mine["a"] == a


def test_more_formulas_than_the_cache_holds():
    assert [fc.evaluate(f"a + {i}", {"a": 1}) for i in range(600)] == list(range(1, 601))


def test_many_operands():
    operands = {f"x{i}": np.full(10, i) for i in range(3000)}
    assert_same(fc.evaluate(" + ".join(operands), operands), np.full(10, 2999 * 1500))


def test_formula_objects():
    formula = pickle.loads(pickle.dumps(fc.Formula("t = a*b; y[...] = t + pi")))
    assert set(formula.names) == {"t", "a", "b", "y", "pi"}
    assert formula.reads == {"a", "b", "y", "pi"}
    assert formula.assigns == {"t", "y"}
    assert repr(formula) == "Formula('t = a*b; y[...] = t + pi')"
    assert_same(fc.evaluate(formula, {"a": ROW, "b": 0, "y": np.zeros(3)}), np.full(3, np.pi))
    with pytest.raises(SyntaxError):
        fc.Formula("a b")


def test_explain():
    x, y = np.ones(5, np.float32), np.ones((5, 1), np.float32)  # noqa: F841
    text = fc.explain("x + y")
    assert all(part in text.replace(" ", "") for part in ("(5,5)", "float32", "strict"))
    assert "axis" in fc.explain("A + A.T")
    fc.explain("x[...] = 0")
    assert x.all()
    with pytest.raises(TypeError, match="formula or a lazy tree"):
        fc.explain(x)


def test_numexprs_functions():
    z = fc.evaluate("complex(ROW, inf)")
    assert_same(np.array([z.real, z.imag]), np.array([ROW, np.full(3, np.inf)]))
    assert_same(fc.evaluate("conj(z)"), z.conj())
    assert_same(fc.evaluate("abs(-ROW) + copy(ROW) + ones_like(ROW)"), 2 * ROW + 1)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("uint8(255) + 1", np.uint8(0)),
        ("uint8(10) - 20", np.uint8(246)),
        ("uint8(0) > -1", np.True_),
        ("float32(1) * 2.0", np.float32(2)),
        ("int64(3) ** 39", np.int64(4052555153018976267)),
        ("smallest // -1", np.int64(-(2**63))),
        ("smallest // 0", np.int64(0)),
        ("large > 1", np.True_),
        ("large > smallest", np.True_),
        ("float64(1) // 0.2", np.float64(4)),
        ("float64(49) / 49.0", np.float64(1)),
        ("float64(1) * 10**20", np.float64(1e20)),
        ("float64(1) * huge", np.float64(-1e40)),
        ("(uint16(1) + int8(1)) + float32(1)", np.float64(3)),
        ("uint16(1) + (int8(1) + float32(1))", np.float32(3)),
    ],
)
def test_promised_values(formula, expected):
    operands = {"smallest": np.int64(-(2**63)), "large": np.uint64(2**63), "huge": -(10**40)}
    assert_same(fc.evaluate(formula, operands), expected)


def warm(formula, operands, **options):
    """Repeat a call until the formula has a plan for it."""
    for _ in range(5):
        result = fc.evaluate(formula, operands, **options)
    return result


@pytest.mark.parametrize(
    "change",
    [
        {"x": A + 1},
        {"x": A[:1]},
        {"x": A[:, ::-1]},
        {"x": A.astype(np.int64)},
        {"x": A.astype(">f8")},
        {"x": np.asfortranarray(A)},
        {"x": np.frombuffer(b"?" + A.tobytes(), offset=1).reshape(2, 3)},
        {"x": 4},
        {"k": 3},
        {"k": 2.0},
        {"k": 2 + 0j},
        {"k": True},
        {"k": 2**64 + 2},
        {"k": np.int8(2)},
        {"k": np.array(3)},
        {"pi": 3},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_plan_serves_only_the_calls_that_it_fits(change):
    operands = {"x": A, "k": 2}
    warm("x * k + pi", operands)
    operands |= change
    expected = np.add(operands["x"] * operands["k"], operands.get("pi", np.pi))
    assert_same(fc.evaluate("x * k + pi", operands), expected)
    assert_same(warm("x * k + pi", operands), expected)


def test_a_plan_heeds_options_and_overlap():
    operands = {"x": np.ones(5), "y": np.ones((5, 1))}
    warm("x + y", operands)
    assert fc.evaluate("x + y", operands, order="F").flags.f_contiguous
    for options in ({"strict": True}, {"element_cap": 5}):
        with pytest.raises(ValueError, match=r"strict|cap"):
            fc.evaluate("x + y", operands, **options)

    p, out = np.arange(90_000.0).reshape(300, 300), np.zeros((300, 300))
    expected = p + p.T
    assert_same(warm("p + p.T", {"p": p}, out=out), expected)
    assert_same(fc.evaluate("p + p.T", {"p": p}, out=p), expected)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        fc.evaluate("p + p.T", {"p": p}, out=out)


def test_a_plan_reports_bad_values_and_holds_no_operand():
    n = np.array([1, 2])
    assert_same(warm("sum(2 ** n)", {"n": n}), np.int64(6))
    with pytest.raises(ValueError, match="negative"):
        fc.evaluate("sum(2 ** n)", {"n": -n})
    reference = weakref.ref(n)
    del n
    assert reference() is None


@pytest.mark.parametrize(("n", "factor"), [(2, 0.5), (0, 3)])
def test_a_choice_between_numbers_stays_weak(n, factor):
    x = np.float32([1, 2])
    assert_same(fc.evaluate("x * (0.5 if n > 1 else 3)", {"x": x, "n": n}), x * factor)


def test_habits_from_other_notations_get_advice():
    operands = {"x": np.ones(2)}
    with pytest.raises(TypeError, match=r"for a power, write '\*\*'"):
        fc.evaluate("x^2", operands)
    with pytest.raises(SyntaxError, match=r"leave out 'math\.'"):
        fc.evaluate("math.sqrt(x)", operands)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_long_cast_from_complex_saturates_its_real_part(dtype):
    z = np.array([1.7 + 2j, -300.5, 300.5, np.nan] * 500, dtype)
    with pytest.warns(np.exceptions.ComplexWarning):
        assert_same(fc.evaluate("int8(z)", {"z": z}), np.int8([1, -128, 127, 0] * 500))


def test_operands_large_enough_to_be_fetched_ahead():
    size = 2_200_003
    operands = {"a": np.arange(size, dtype=float), "b": np.arange(size, dtype=float) - 3}
    assert fc.evaluate("sum(a)", operands) == size * (size - 1) // 2
    assert fc.evaluate("sum((a - b)**2)", operands) == 9 * size
