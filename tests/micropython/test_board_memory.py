"""Operands, errors and the heap."""

import pytest


def test_gamma_in_place_takes_little_heap(board):
    output = board(
        """
        frame = bytearray(bytes(range(256)) * 300)
        gc.collect()
        ballast = bytearray(gc.mem_free() // 2)
        gc.collect()
        ballast = ballast, [bytearray(900) for _ in range((gc.mem_free() - 20000) // 1000)]
        while gc.mem_free() > 20000:
            ballast = ballast, bytearray(200)
        fc.evaluate("f[...] = uint8(255 * (f / 255)**0.45)", {"f": frame})
        print(frame[64], frame[-1])
    """,
        heap="256k",
    )
    assert output == "136 255\n"


def test_a_prepared_step_allocates_nothing(board):
    output = board("""
        import micropython
        avg, first, second = array("f", [0, 0]), bytearray(b"\\x0a\\x14"), bytearray(b"\\x1e\\x28")
        step = fc.prepare("avg += 0.5*(f - avg)", {"avg": avg, "f": first})
        micropython.heap_lock()
        step()
        result = step(f=second)
        micropython.heap_unlock()
        print(list(avg), result is avg)
        fails(ValueError, "differs", lambda: step(f=bytearray(3)))
        fails(ValueError, "differs", lambda: step(avg=bytes(8)))
        fails(TypeError, "'g'", lambda: step(g=second))
    """)
    assert output == "[17.5, 25.0] True\n"


@pytest.mark.parametrize("module", ["x64", "x64-small"])
def test_lazy_trees(board, module):
    output = board(
        """
        gc.threshold(1)
        a = fc.view(array("h", range(6)), shape=(2, -1))
        x = fc.lazy(a)
        y = fc.where(x % 2 == 0, 10 - x, -x).T[1:, ::-1].astype("float32") / [2, 4]
        print(y, y.shape, len(y), y.materialize().tolist())
        out = array("f", [0] * 4)
        step = fc.prepare(abs(y) ** 2, out=out)
        a[1] = 0
        print(step() is out, list(out), a[0, 2], a[:, 1].tolist())
        fails(ValueError, "(2,3) and (2,)", lambda: x + [1, 2])
        fails(TypeError, "truth", lambda: bool(x > 1))
        fails(AttributeError, "nothing", lambda: fc.nothing)
        for _ in range(19):
            x = x + x - x
        print(x.reshape(6).materialize())
        fails(ValueError, "deep", lambda: x + x + x + x)
    """,
        module=module,
    )
    assert output.splitlines() == [
        "<Lazy float32 (2, 2)> (2, 2) 2 [[3.0, -0.25], [-2.5, 2.0]]",
        "True [25.0, 0.0625, 25.0, 4.0] 2 [1, 0]",
        "[0 1 2 0 0 0]",
    ]


def test_every_kind_of_operand_and_result(board):
    output = board("""
        names = {"b": b"\\x01\\x02", "m": memoryview(array("H", [9, 1000, 2000]))[1:],
                 "l": [[1], [2]], "t": True, "n": 2**40}
        print(fc.evaluate("b + m*l + t", names).tolist(), fc.evaluate("sum(l*n)", names))
        print(fc.evaluate("mean(b), -l*n", names)[1].tolist(), fc.evaluate("b / 2", names).dtype)
        r = fc.evaluate("m + 1", names)
        print(list(memoryview(r)), fc.view(r, dtype="uint8").tolist())
        flat = array("h", [0] * 4)
        print(fc.evaluate("b * l", names, out=flat) is flat, list(flat))
    """)
    assert output.splitlines() == [
        "[[1002, 2003], [2002, 4003]] 3298534883328",
        "[[-1099511627776], [-2199023255552]] float32",
        "[1001, 2001] [233, 3, 209, 7]",
        "True [1, 2, 2, 4]",
    ]


def test_refusals_write_nothing(board):
    output = board("""
        x, y, l = bytearray(b"abc"), bytes(3), [1, 2, 3]
        run = lambda text, **options: lambda: fc.evaluate(text, dict(x=x, y=y, l=l), **options)
        fails(ValueError, "read-only", run("x += 1; y += 1"))
        fails(ValueError, "read-only", run("x + 1", out=y))
        fails(ValueError, "read-only", run("l += 1"))
        fails(ValueError, "(3,) and (2,)", run("x += 1; x + y[1:]"))
        fails(TypeError, "same_kind", run("x[...] = x / 2"))
        fails(OverflowError, "300", run("x += 300"))
        fails(NameError, "z", run("x + z"))
        fails(SyntaxError, "^", run("x +* 1"))
        fails(NotImplementedError, "tanh", run("tanh(x)"))
        fails(NotImplementedError, "float64", lambda: fc.lazy(array("d", [1])))
        fails(ValueError, "3 bytes", lambda: fc.view(x, shape=(2, 2)))
        fails(ValueError, "equal lengths", lambda: fc.lazy([[1], [2, 3]]))
        fails(TypeError, "operand", lambda: fc.lazy("abc"))
        fails(TypeError, "keyword", lambda: fc.view(x, size=3))
        big = fc.view(bytearray(4000), shape=(-1, 1))
        fails(MemoryError, "", lambda: fc.evaluate("x += 1; big * big.T", {"x": x, "big": big}))
        print(x)
    """)
    assert output == "bytearray(b'abc')\n"


def test_a_full_heap_is_a_memory_error_at_every_point(board):
    output = board(
        """
        x = bytearray(b"abc")
        names, ballast, failures = {"x": x}, None, 0
        try:
            while True:
                ballast = [ballast, bytearray(40)]
        except MemoryError:
            pass
        while True:
            try:
                fc.evaluate("x[...] = x[::-1] + 1", names)
                break
            except MemoryError:
                assert x == b"abc"
                failures += 1
                ballast = ballast[0]
        ballast = None
        print(x, failures > 10)
    """,
        heap="64k",
    )
    assert output == "bytearray(b'dcb') True\n"


def test_a_resized_buffer_is_found_again_or_refused(board):
    output = board("""
        x = bytearray(b"ab")
        view, tree, step = fc.view(x), fc.lazy(x) + 1, fc.prepare("x + 2")
        for _ in range(99):
            x.extend(bytes(50))
            neighbour = bytearray(b"?" * 40)
        x[0] = 1
        print(view, tree.materialize(), step())
        x[1:] = b""
        for use in (view.tolist, tree.materialize, step):
            fails(ValueError, "too short", use)
    """)
    assert output == "[ 1 98] [ 2 99] [  3 100]\n"


def test_ctrl_c_stops_a_long_run(board):
    output = board("""
        import os
        x = fc.view(bytearray(100000), shape=(-1, 1))
        os.system("(sleep 0.3; kill -INT $PPID) &")
        fails(KeyboardInterrupt, "", lambda: fc.evaluate("sum(sin(x + x.T))"))
        print(fc.evaluate("sum(x + 1)"))
    """)
    assert output == "100000\n"
