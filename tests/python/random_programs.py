"""Small random NumPy programs, and all that can be seen of a run of one.

They use only operations whose results are exact, so two runs must agree in every bit.
"""

import random
import sys

import numpy as np

ARRAYS = ("a", "b", "c", "t", "u")
NUMBERS = ("s", "k")
DTYPES = ("f8", "f8", "f8", "f8", "f4", "i8", "i4", "u1", "?")
HEADER = """
def helper(x, y=2):
    return x * y - x

def blend(x, y):
    t = helper(x, y=y) + 1
    return np.maximum(t, t[::-1]) - y

def scribble(x):
    x[...] = x[::-1] + 1
    return x

class Box:
    reads = 0

    @property
    def counted(self):
        self.reads += 1
        return self.u + self.reads

    def step(self, x):
        self.u = self.u + x * 2
        return self.u

def program(a, b, c, s, k, box, table, log):
    global G
    t, u = a + b, c
    shared = b
    def inner(x):
        return x - s * shared
"""


def _has_integers(seed):
    return seed % 3 == 0


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        # What a quotient by zero becomes as an integer depends on the processor.
        self.operators = "+-*" if _has_integers(seed) else "+-*+-*/"
        self.depth = 0

    def pick(self, *choices):
        """Each is text, in which a letter in braces stands for a part, written only if chosen."""
        parts = {
            "E": self.expression,
            "A": self.array,
            "V": self.variable,
            "N": self.number,
            "M": self.mask,
            "P": self.place,
            "O": lambda: self.rng.choice(self.operators),
            "W": lambda: self.rng.choice(["[1:]", "[:-1]", "[::-1][1:]", "[k % 2:][:N - 1]"]),
        }
        first, *rest = self.rng.choice(choices).split("{")
        return first + "".join(parts[piece[0]]() + piece[2:] for piece in rest)

    def variable(self):
        return self.rng.choice(ARRAYS)

    def place(self):
        return self.pick(*["{V}"] * 6, "box.u", "table['x']", "table['list'][1]", "G", "shared")

    def number(self):
        if self.rng.random() < 0.6:
            return self.pick("2", "3", "0.5", "s", "k", "-1", "True", "(s * 2 - k)", "(k + 1)")
        return self.pick(
            *("{P}[1, k]", "{P}.max()", "np.min({E})", "len({P})", "{P}.shape[1]", "np.float32(s)"),
            *("({M}).sum()", "({N} {O} {N})", "abs({N})", "max(k, 1)", "({E}).argmax()"),
        )

    def array(self):
        if self.rng.random() < 0.7:
            return self.place()
        return self.pick(
            *("{P}.T", "{P}[::-1]", "{P}[:, ::-1]", "{P}[k]", "{P}[:, k, None]", "{P}[...]"),
            *("{P}[None, 1]", "{P}[ORDER]", "{P}.ravel().reshape(N, N)", "box.counted", "{P}.real"),
        )

    def mask(self):
        return self.pick("{A} > {N}", "{V} < {V}", "({V} > 1) & ({V} != {N})", "~({E} >= 2)")

    def expression(self):
        self.depth += 1
        try:
            if self.rng.random() < self.depth / 4:
                return self.array()
            return self.pick(
                *["({E} {O} {E})", "({E} {O} {N})", "({N} {O} {E})"] * 6,
                *("(-{E})", "abs({E})", "({E} ** 2)", "({E} // 3)", "({E} % 3)", "({M})"),
                *("np.where({M}, {E}, {N})", "np.maximum({E}, {E})", "np.clip({E}, -2, {N})"),
                *("np.sqrt(abs({E}))", "{E}.copy()", "np.copy({E})", "{E}.astype(np.float32)"),
                *("np.zeros_like({E})", "np.full_like({E}, 3)", "np.ones((N, N))", "{E}.T"),
                *("{E}.max(axis=0)", "np.min({E}, axis=-1, keepdims=True)", "{E}[::-1]"),
                *("{E}[k]", "{E}[..., None, k][::-1]", "({V} + {V}[::-1] + {V}[:, ::-1])"),
                *(
                    "np.add.outer({P}[0], {P}[:, 1])",
                    "np.roll({E}, 1, 0)",
                    "np.roll({E}, (k, -1), axis=(0, 1))",
                    "np.flip({E})",
                    "np.nanmax({E}, axis=0)",
                    "np.diff({E}, axis=0)[k % 3]",
                    "np.asarray({E})",
                    "np.cumsum({E} // 1 % 4, axis=0)",
                    "np.maximum.accumulate({E}, axis=-1)",
                    "np.pad({E}, 1, 'edge')[2:, :-2]",
                    "np.concatenate([{V}[k:], {V}[:k]])",
                    "np.max({E}, axis=0, initial=1, where={M})",
                ),
                *(
                    "helper({E})",
                    "helper({E}, y={N})",
                    "inner({E})",
                    "blend({E}, {E})",
                    "box.step({E})",
                ),
                *("scribble({P})", "({E} if k > 1 else {E})", "({V} := {E})"),
                "[x * 2 + 1 for x in ({P}, {P})][1]",
            )
        finally:
            self.depth -= 1

    def statement(self):
        self.depth = 0
        if self.rng.random() < 0.03:
            return self.pick(
                *("{V} = {E} + {P}[1:]", "s = {P}[N, 0]", "{V} = {E} & 1.5", "{V} = {E} + 300"),
                *(
                    "del {V}",
                    "{V} = missing * 2",
                    "s = 1 / (k - k)",
                    "{V} = {E} + (ORDER + 1) ** (ORDER - 1)",
                ),
                *("{V} = {V}.tolist()", "{V} = np.ma.masked_less({E}, 0)", "return {E}, {N}"),
            )
        return self.pick(
            *["{V} = {E}"] * 8,
            *["{P} {O}= {E}", "{P}[:] = {E}", "{P}{W} = {P}{W} {O} {E}{W}"] * 2,
            *("{P} = {E}", "{V} = {A}", "{V}, {V} = {E}, {E}", "{V} = {V} = {E}", "s = {N}"),
            *("{P}{W} {O}= {E}{W}", "{P}[k] = {N}", "{P}[k, 1] {O}= {N}", "{P}[:, k] = {P}[:, 0]"),
            *("{P}[{M}] = {N}", "m = {M}; {P}[m] = {P}[m] {O} {N}", "{P}[{M}] {O}= {N}"),
            *("a[a > 2] = a[a > 2] * b[a > 2]", "{P}[ORDER] {O}= {E}", "{P}.T[1] = {E}[0]"),
            *("np.multiply({E}, {N}, out={P})", "np.add({E}, {E}, {P})", "{P}.sort()"),
            *("log.append(np.copy({E}))", "log.append({P}[{M}] * 2)", "log.append({N})"),
            *("k = (k + 1) % 4", "pair = {E}, {V}; {V} += 1; {V}, {V} = pair"),
        )

    def block(self, indent, length):
        lines = []
        for _ in range(length):
            if indent > 2 or self.rng.random() < 0.85:
                lines.append("    " * indent + self.statement())
                continue
            self.depth = 0
            heads = self.pick(
                "for k in range(3):",
                "if {N} > 1:;else:",
                "try:;except (TypeError, ValueError, IndexError, NameError):",
                "try:;finally:",
                "with np.errstate(over='ignore'):",
            )
            for head in heads.split(";"):
                lines += ["    " * indent + head, *self.block(indent + 1, self.rng.randint(1, 4))]
        return lines

    def source(self):
        body = self.block(1, self.rng.randint(2, 10))
        returned = ", ".join(self.rng.sample(ARRAYS + NUMBERS, 3))
        return HEADER + "\n".join(body) + f"\n    return {returned}\n"


def _operand(rng, dtype, n):
    array = rng.integers(0, 6, (2 * n, 2 * n)).astype(dtype)
    layouts = [array[:n, :n].copy()] * 3 + [array[:n, :n].copy("F"), array[::2, ::-2]]
    return layouts[rng.integers(len(layouts))]


def _seen(value, known):
    """Its class, dtype, layout and bits, and which of the arrays before it it is or overlaps."""
    if isinstance(value, tuple | list) and len(value) < 100:
        return [_seen(item, known) for item in value]
    if not isinstance(value, np.ndarray):
        return type(value), repr(value + 0 if isinstance(value, float | np.floating) else value)
    relations = [(x is value, np.may_share_memory(x, value)) for x in known]
    known.append(value)
    strides = [step for step, length in zip(value.strides, value.shape, strict=True) if length > 1]
    elements = np.ma.filled(value, 0)
    if value.dtype.kind == "f":  # all zeros count alike, and so do all NaNs
        elements = np.where(np.isnan(elements), np.nan, elements + 0)
    elements = elements.tobytes()
    flags = value.flags.writeable
    return type(value), value.dtype, value.shape, strides, flags, relations, elements


def observe(source, seed, decorate):
    """Runs the program three times, so that its plans are made and then used."""
    n = 184 if seed % 11 == 0 else 24 if seed % 5 < 2 else 4  # large arrays take other paths
    scope = {"np": np, "N": n, "ORDER": np.arange(n)[::-1], "__name__": "random_program"}
    exec(compile(source, "<program>", "exec"), scope)
    program = decorate(scope["program"])
    rng = np.random.default_rng(seed)
    dtypes = rng.choice(DTYPES, 7) if _has_integers(seed) else ["f4" if seed % 7 == 0 else "f8"] * 7
    observations = []
    for _ in range(3):
        layouts = np.random.default_rng(seed)
        a, b, c, held, listed, boxed, scope["G"] = (_operand(layouts, x, n) for x in dtypes)
        c = [c, c, a, a.T][seed % 4]
        box, table, log = scope["Box"](), {"x": held, "list": [0, listed]}, []
        box.u = boxed
        try:
            with np.errstate(all="ignore"):
                result = program(a, b, c, float(rng.integers(1, 4)), seed % 4, box, table, log)
        except Exception as error:
            # Once it has warmed up, Python 3.11 can blame an unbound variable on the line before.
            is_unsure = type(error) is UnboundLocalError and sys.version_info < (3, 12)
            lines = [] if is_unsure else _lines(error.__traceback__)
            result = [type(error).__name__, str(error), *lines]
        effects = a, b, c, held, listed, boxed, scope["G"], box.u, box.reads, *table.values(), log
        observations.append(_seen([result, effects], []))
    return observations


def _lines(traceback):
    while traceback:
        yield traceback.tb_lineno
        traceback = traceback.tb_next
