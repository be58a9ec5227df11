"""Stencils in time loops, in one to three dimensions."""

import numpy as np


def jacobi_1d(a, b, steps):
    for _ in range(steps):
        b[1:-1] = (a[:-2] + a[1:-1] + a[2:]) / 3
        a[1:-1] = (b[:-2] + b[1:-1] + b[2:]) / 3
    return a


def string(now, before, steps, courant):
    after = np.zeros_like(now)
    for _ in range(steps):
        curvature = now[2:] - 2 * now[1:-1] + now[:-2]
        after[1:-1] = 2 * now[1:-1] - before[1:-1] + courant**2 * curvature
        before, now, after = now, after, before
    return now


def jacobi_2d(a, b, steps):
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1])
        a[1:-1, 1:-1] = 0.25 * (b[1:-1, :-2] + b[1:-1, 2:] + b[2:, 1:-1] + b[:-2, 1:-1])
    return a


def poisson(u, f, steps, h):
    error = 0.0
    for _ in range(steps):
        new = u.copy()
        new[1:-1, 1:-1] = (
            u[1:-1, :-2] + u[1:-1, 2:] + u[2:, 1:-1] + u[:-2, 1:-1] - h * h * f[1:-1, 1:-1]
        ) / 4
        error = np.abs(new - u).max()
        u = new
    return u + error


def heat_3d(a, b, steps, k):
    for _ in range(steps):
        middle = a[1:-1, 1:-1, 1:-1]
        b[1:-1, 1:-1, 1:-1] = (
            middle
            + k * (a[2:, 1:-1, 1:-1] - 2 * middle + a[:-2, 1:-1, 1:-1])
            + k * (a[1:-1, 2:, 1:-1] - 2 * middle + a[1:-1, :-2, 1:-1])
            + k * (a[1:-1, 1:-1, 2:] - 2 * middle + a[1:-1, 1:-1, :-2])
        )
        a, b = b, a
    return a


def laplacian(x):
    sides = x[2:, 1:-1, 1:-1] + x[:-2, 1:-1, 1:-1] + x[1:-1, 2:, 1:-1] + x[1:-1, :-2, 1:-1]
    return sides + x[1:-1, 1:-1, 2:] + x[1:-1, 1:-1, :-2] - 6 * x[1:-1, 1:-1, 1:-1]


def reaction_3d(u, v, steps, feed, kill):
    for _ in range(steps):
        inner_u, inner_v = u[1:-1, 1:-1, 1:-1], v[1:-1, 1:-1, 1:-1]
        reaction = inner_u * inner_v * inner_v
        inner_u += 0.1 * laplacian(u) - reaction + feed * (1 - inner_u)
        inner_v += 0.05 * laplacian(v) + reaction - (feed + kill) * inner_v
    return v


def maxwell_2d(ex, ey, hz, pulse):
    for t in range(len(pulse)):
        ey[0, :] = pulse[t]
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return hz


def lossy_waveguide(ez, hx, hy, loss, steps):
    for t in range(steps):
        hx[:, :-1] -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy[:-1, :] += 0.5 * (ez[1:, :] - ez[:-1, :])
        curl = hy[1:, 1:] - hy[:-1, 1:] - hx[1:, 1:] + hx[1:, :-1]
        ez[1:, 1:] = (1 - loss[1:, 1:]) * ez[1:, 1:] + 0.5 * curl
        ez[20, 20] += np.sin(0.1 * t)
    return ez


PROGRAMS = {
    "Jacobi, 1-D": (jacobi_1d, lambda rng: (*rng.random((2, 4000)), 300)),
    "a string": (string, lambda rng: (*rng.random((2, 1000)), 500, 0.9)),
    "Jacobi, 2-D": (jacobi_2d, lambda rng: (*rng.random((2, 350, 350)), 15)),
    "Poisson": (poisson, lambda rng: (*rng.random((2, 200, 200)), 40, 0.005)),
    "heat, 3-D": (heat_3d, lambda rng: (*rng.random((2, 40, 40, 40)), 20, 0.125)),
    "reaction, 3-D": (reaction_3d, lambda rng: (*rng.random((2, 48, 48, 48)) / 2, 8, 0.03, 0.06)),
    "Maxwell": (maxwell_2d, lambda rng: (*rng.random((3, 200, 220)), rng.random(40))),
    "waveguide": (lossy_waveguide, lambda rng: (*rng.random((4, 150, 150)) / 50, 60)),
}
