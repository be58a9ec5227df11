"""The workloads of routines.py as the parallel loops that a user of Numba would write."""

import numpy as np
from numba import njit, prange

parallel = njit(parallel=True)


@parallel
def _gaps(gaps, w):
    rows, columns = gaps.shape
    result = np.empty(columns)
    for strip in prange((columns + 127) // 128):
        first, last = 128 * strip, min(128 * strip + 128, columns)
        counts, sums = np.zeros(last - first), np.zeros(last - first)
        squares = np.zeros(last - first)
        for i in range(rows):
            for j in range(last - first):
                x = gaps[i, first + j] * w[first + j]
                counts[j] += x == x
                sums[j] += x if x == x else 0.0
        means = sums / counts
        for i in range(rows):
            for j in range(last - first):
                x = gaps[i, first + j] * w[first + j] - means[j]
                squares[j] += x * x if x == x else 0.0
        result[first:last] = np.sqrt(squares / counts)
    return result


@parallel
def _masks(v):
    total, count = 0.0, 0
    for i in prange(v.size):
        total += v[i] ** 2 if v[i] > 0.5 else 0.0
        count += v[i] > 0.5
    return total / count


@parallel
def _statistics(a, b):
    result = np.empty(len(a))
    for i in prange(len(a)):
        squares = weighted = weight = 0.0
        for j in range(a.shape[1]):
            squares += (a[i, j] - b[i, j]) ** 2
            weighted += a[i, j] * b[i, j]
            weight += b[i, j]
        result[i] = np.sqrt(squares) / (weighted / weight)
    return result


@parallel
def _look_ups(table, image, w):
    result = np.empty(image.shape)
    for i in prange(len(image)):
        for j in range(len(w)):
            result[i, j] = table[image[i, j]] * w[j] + 1
    return result


@parallel
def _shifts(a):
    rows, columns = a.shape
    result = np.empty(a.shape)
    for i in prange(rows):
        above, row, below = a[(i + rows - 1) % rows], a[i], a[(i + 1) % rows]
        for j in range(columns):
            right = row[j + 1 if j + 1 < columns else 0]
            result[i, j] = above[j] + below[j] + row[j - 1] + right - 4 * row[j]
    return result


@parallel
def _shapes(column, w, a):
    result = np.empty(a.shape)
    for i in prange(len(column)):
        for j in range(len(w)):
            result[i, j] = np.exp(-((column[i] - w[j]) ** 2)) * a[i, j]
    return result


@parallel
def _sources(a):
    total, step = 0.0, 9 / (a.size - 1)
    for i in prange(a.size):
        total += np.sin(i * step) * i
    return total


@parallel
def _scans(a, b):
    result = np.empty(a.shape)
    for i in prange(len(a)):
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j] * b[i, j] + 1
            result[i, j] = total
    return result


@njit
def _counts(labels, v):
    result = np.zeros(256)
    for i in range(len(labels)):
        result[labels[i]] += (v[i] - 0.5) ** 2
    return result


LOOPS = {
    "gaps": _gaps,
    "masks": _masks,
    "statistics": _statistics,
    "look-ups": _look_ups,
    "shifts and joins": _shifts,
    "shapes": _shapes,
    "sources": _sources,
    "scans": _scans,
    "counts": _counts,
}
