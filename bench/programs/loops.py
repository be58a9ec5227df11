"""Loops over elements, short slices and BLAS calls, where there is little to fuse."""

import numpy as np


def cholesky(a):
    for i in range(len(a)):
        for j in range(i):
            a[i, j] -= np.dot(a[i, :j], a[j, :j])
            a[i, j] /= a[j, j]
        a[i, i] = np.sqrt(a[i, i] - np.dot(a[i, :i], a[i, :i]))
    return a


def elimination(a):
    n = len(a)
    for k in range(n):
        for i in range(k + 1, n):
            factor = a[i, k] / a[k, k]
            a[i, k:] -= factor * a[k, k:]
    return a


def gauss_seidel(u, sweeps):
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                u[i, j] = (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]) / 4
    return u


def alignment(a, b):
    score = np.zeros((len(a) + 1, len(b) + 1), np.int32)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            if a[i - 1] == b[j - 1]:
                score[i, j] = score[i - 1, j - 1] + 1
            else:
                score[i, j] = max(score[i - 1, j], score[i, j - 1])
    return score


def escape_time(c):
    z, count = 0j, 0
    while count < 50 and abs(z) < 2:
        z = z * z + c
        count += 1
    return count


def mandelbrot(n):
    counts = np.zeros((n, n))
    for i in range(n):
        for j in range(n):
            counts[i, j] = escape_time(complex(3 * j / n - 2, 2 * i / n - 1))
    return counts


def conjugate_gradient(a, b, steps):
    x = np.zeros_like(b)
    r = b.copy()
    p = r.copy()
    size = r @ r
    for _ in range(steps):
        q = a @ p
        alpha = size / (p @ q)
        x += alpha * p
        r -= alpha * q
        size, before = r @ r, size
        p = r + size / before * p
    return x


def products(a, b, c, alpha, beta):
    c[:] = alpha * a @ b + beta * c
    return c


def _definite(rng, n):
    a = rng.random((n, n))
    return a @ a.T + np.eye(n)


PROGRAMS = {
    "Cholesky": (cholesky, lambda rng: (_definite(rng, 100),)),
    "elimination": (elimination, lambda rng: (_definite(rng, 80),)),
    "Gauss-Seidel": (gauss_seidel, lambda rng: (rng.random((50, 50)), 4)),
    "alignment": (alignment, lambda rng: tuple(rng.integers(0, 4, (2, 120)))),
    "Mandelbrot, by points": (mandelbrot, lambda rng: (50,)),
    "conjugate gradient": (
        conjugate_gradient,
        lambda rng: (_definite(rng, 300), rng.random(300), 60),
    ),
    "matrix products": (products, lambda rng: (*rng.random((3, 400, 400)), 1.5, 1.2)),
}
