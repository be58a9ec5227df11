"""Haversine on chunked operands: Fusecast against plain Dask, on one local cluster.

A run builds the graph and computes every chunk of the result, which stays on the workers. The two
sides take turns, and the best run of each counts.
"""

import argparse
import time

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import fusecast

FORMULA = "12742*arcsin(sqrt(sin((p - q)/2)**2 + cos(p)*cos(q)*sin((u - v)/2)**2))"


def plain(p, q, u, v):
    return 12742 * np.arcsin(
        np.sqrt(np.sin((p - q) / 2) ** 2 + np.cos(p) * np.cos(q) * np.sin((u - v) / 2) ** 2)
    )


def fused(**operands):
    return fusecast.evaluate(FORMULA, operands)


def make_operands(points, chunk):
    rng = np.random.default_rng(0)
    shapes = {"p": (points, 1), "u": (points, 1), "q": (points,), "v": (points,)}
    return {name: da.from_array(rng.random(shape), chunk) for name, shape in shapes.items()}


def seconds_for(client, side, operands):
    start = time.perf_counter()
    result = client.persist(side(**operands))
    wait(result)
    seconds = time.perf_counter() - start
    # Chunks that the cluster still held would not be computed by the next run.
    del result
    while any(client.has_what().values()):
        time.sleep(0.01)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=8000, help="the result is this squared")
    parser.add_argument("--chunk", type=int, default=2000, help="points in a chunk")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    operands = make_operands(args.points, args.chunk)
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
    ):
        if not da.allclose(fused(**operands), plain(**operands), rtol=1e-12).compute():
            raise SystemExit("the two results differ")
        runs = [
            [seconds_for(client, side, operands) for side in (plain, fused)]
            for _ in range(args.runs)
        ]
    theirs, ours = np.min(runs, axis=0)
    print(f"{args.points} x {args.points} in chunks of {args.chunk} x {args.chunk}, two workers")
    print(f"Dask      {theirs:.3f} s\nFusecast  {ours:.3f} s\nratio     {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
