"""Long formulas keep within the limits and give NumPy's values. bench/growth.py times them."""

import re

import numpy as np
import pytest

import fusecast as fc

X = np.linspace(0, 1, 6000)


def held_bytes(text, names):
    return sum(
        int(n.replace(",", ""))
        for n in re.findall(r"holds .* in ([\d,]+) bytes,", fc.explain(text, names))
    )


@pytest.mark.parametrize(
    "statement",
    [
        "t = (t[1:] + t[:-1]) / 2",
        "t = (t + 1)[::-1]",
        "t = t + t[7] / 9999",
        "t = t*0.5 + 1; s = s + sum(t[:5])",
        "t = t - median(t)/9",
        "t = t - mean(t*t)/9999",
        "t = t*0.5 + 1; s = s + sum(t)",
        "t = t*0.5 + 1; y[...] -= t; y[0] = 1",
        "t = (roll(t, 1) + roll(t, -1)) / 2",
        "t = t - mean(t[t > 0])/9",
        "t = reshape(t + 1, (100, -1)).T",
    ],
)
def test_a_statement_repeated(statement):
    text = "\n".join(["t = x*1; s = 0", *[statement] * 1500])
    ours, theirs = ({"x": X, "y": np.zeros_like(X)} for _ in range(2))
    exec(text, vars(np).copy(), theirs)
    np.testing.assert_allclose(
        fc.evaluate(text + "\nt + s", ours), theirs["t"] + theirs["s"], 1e-11, 1e-12
    )
    np.testing.assert_allclose(ours["y"], theirs["y"])


def test_holds_take_turns_in_the_same_memory():
    text = "\n".join(["t = x*1", *["t = (t[1:] + t[:-1]) / 2"] * 300])
    assert fc.evaluate(text, {"x": X}, memory_cap=4 * X.nbytes).shape == (5700,)


def test_an_element_of_each_step_does_not_keep_every_step():
    text = "\n".join(["t = x*1; s = 0", *(f"t = t + 1; s = s + t[{i}]" for i in range(1500))])
    held = re.search(r"([\d,]+) bytes held", fc.explain(text + "\nt + s", {"x": X}))
    assert int(held[1].replace(",", "")) < 20 * X.nbytes


def test_under_a_cap_a_shared_value_is_computed_again():
    text = "\n".join(["t = x*1", *["t = t - max(t)/9"] * 40])
    assert held_bytes(text, {"x": X}) >= X.nbytes
    np.testing.assert_array_equal(
        fc.evaluate(text, {"x": X}, memory_cap=999), fc.evaluate(text, {"x": X})
    )


N_BODIES = (
    "d = p[:, None] - p; r2 = sum(d*d, axis=-1, keepdims=True) + 0.01; sum(d / r2**1.5, axis=1)"
)


@pytest.mark.parametrize("coordinates", [3, 8, 200])
def test_a_step_of_n_bodies_holds_nothing(coordinates):
    assert held_bytes(N_BODIES, {"p": np.zeros((20_000, coordinates))}) == 0


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("coordinates", [3, 8, 40])
def test_under_a_cap_distances_are_computed_again(coordinates, order):
    p = np.asarray(np.random.default_rng(0).normal(size=(300, coordinates)), order=order)
    d = p[:, None] - p
    expected = np.sum(d / (np.sum(d * d, axis=-1, keepdims=True) + 0.01) ** 1.5, axis=1)
    np.testing.assert_allclose(fc.evaluate(N_BODIES, {"p": p}, memory_cap=0), expected, 1e-10)


def test_points_that_move_are_copied_rather_than_their_distances_held():
    text = "r = sum((p[:, None] - p[::-1])**2, axis=-1); p += 1; p *= 2; sum(r * p[:, 0], axis=1)"
    ours = {"p": np.random.default_rng(0).normal(size=(400, 3))}
    theirs = {"p": ours["p"].copy()}
    assert "an operand of r is held in 9,600 bytes" in fc.explain(text, ours)
    with pytest.raises(MemoryError, match="an operand of 'r' must be held"):
        fc.evaluate(text, ours, memory_cap=10_000)
    exec("; result = ".join(text.rsplit("; ", 1)), vars(np).copy(), theirs)
    np.testing.assert_allclose(fc.evaluate(text, ours, memory_cap=20_000), theirs["result"])
    np.testing.assert_array_equal(ours["p"], theirs["p"])


def test_a_long_tree_of_numbers_stays_weak():
    tree = fc.lazy(1)
    for _ in range(3000):
        tree = tree + 1
    assert (tree * 2**70 // 2**70 * np.ones(1, np.int16)).materialize().tobytes() == np.int16(
        3001
    ).tobytes()


def test_a_view_of_reductions_along_many_axes_is_not_exponential():
    x = np.random.default_rng(0).normal(size=(2,) * 11)
    ours, theirs = fc.lazy(x), x
    for axis in [*range(1, 11)] * 2:
        ours, theirs = (t - t.sum(axis, keepdims=True) / 3 for t in (ours, theirs))
    np.testing.assert_allclose(ours[1].materialize(), theirs[1], atol=1e-13)


@pytest.mark.parametrize("seed", range(5))
def test_many_results_may_overlap_their_operands_but_not_each_other(seed):
    rng = np.random.default_rng(seed)
    memory = rng.normal(size=400)
    starts, places = rng.integers(0, 395, 60), rng.permutation(80)[:60] * 5
    text = ", ".join(f"x[{start}:{start + 5}] * 2" for start in starts)
    expected = memory.copy()
    for start, place in zip(starts, places, strict=True):
        expected[place : place + 5] = memory[start : start + 5] * 2
    out = [memory[place : place + 5] for place in places]
    fc.evaluate(text, {"x": memory}, out=tuple(out))
    np.testing.assert_array_equal(memory, expected)

    out[40] = memory[places[7] : places[7] + 5][::-1]
    with pytest.raises(ValueError, match="destinations 7 and 40 overlap"):
        fc.evaluate(text, {"x": memory}, out=tuple(out))


def test_a_lazy_reduction_of_a_selection_does_not_count_it():
    ours, theirs = fc.lazy(X), X
    for _ in range(1000):
        ours, theirs = (t - (t[t > 0] * 2).mean() / 99 + 0.01 for t in (ours, theirs))
    np.testing.assert_allclose(ours.materialize(), theirs, atol=1e-13)


def test_a_selection_that_is_reduced_and_also_wanted_whole():
    x = fc.lazy(np.array([4, 0, 2]))
    chosen = x[x != 0]
    results = fc.materialize(chosen.sum(), chosen - chosen.max(), (8 // x[x != 0]).sum())
    assert [result.tolist() for result in results] == [6, [0, -2], 6]
