"""Prints the median seconds of the first calls of formulas whose loops all differ."""

import itertools
import statistics
import time

from workloads import uniform

import fusecast

operands = {name: uniform(1000) for name in "abc"}
for pattern in (
    "(a {} b) {} (c {} 2.5) {} a",
    "(a*b {} c)*(a - b) {} (a + c)*(b*c {} a) {} b*(c*c + b)",
):
    samples = []
    for operators in itertools.product("+-*", repeat=4):
        formula = pattern.format(*operators)
        start = time.perf_counter()
        fusecast.evaluate(formula, operands)
        samples.append(time.perf_counter() - start)
    print(statistics.median(samples))
