"""Long formulas over large fields, with many temporaries."""

import numpy as np


def limited_diffusion(field, rate):
    lap = 4 * field[1:-1, 1:-1] - (
        field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]
    )
    fx = lap[1:, 1:-1] - lap[:-1, 1:-1]
    fx = np.where(fx * (field[2:-1, 2:-2] - field[1:-2, 2:-2]) > 0, 0.0, fx)
    fy = lap[1:-1, 1:] - lap[1:-1, :-1]
    fy = np.where(fy * (field[2:-2, 2:-1] - field[2:-2, 1:-2]) > 0, 0.0, fy)
    return field[2:-2, 2:-2] - rate * (fx[1:] - fx[:-1] + fy[:, 1:] - fy[:, :-1])


def minmod(a, b):
    return np.where(a * b > 0, np.sign(a) * np.minimum(np.abs(a), np.abs(b)), 0.0)


def limited_advection(q, steps, courant):
    for _ in range(steps):
        jump = q[1:] - q[:-1]
        slope = minmod(jump[1:], jump[:-1])
        flux = courant * (q[1:-1] + 0.5 * (1 - courant) * slope)
        q[2:-1] -= flux[1:] - flux[:-1]
    return q


def corners(image, k):
    dx = (image[1:, :] - image[:-1, :])[:, 1:]
    dy = (image[:, 1:] - image[:, :-1])[1:, :]
    xx = dx * dx
    yy = dy * dy
    xy = dx * dy
    trace = xx + yy
    determinant = xx * yy - xy * xy
    return determinant - k * trace * trace


def edges(image, threshold):
    top, middle, bottom = image[:-2], image[1:-1], image[2:]
    left = top[:, :-2] + 2 * middle[:, :-2] + bottom[:, :-2]
    right = top[:, 2:] + 2 * middle[:, 2:] + bottom[:, 2:]
    above = top[:, :-2] + 2 * top[:, 1:-1] + top[:, 2:]
    below = bottom[:, :-2] + 2 * bottom[:, 1:-1] + bottom[:, 2:]
    gx = right - left
    gy = below - above
    strength = np.sqrt(gx * gx + gy * gy)
    return np.where(strength > threshold, strength, 0.0)


def density(s, t, p):
    """A rational function with the form of an equation of state. Its coefficients are made up."""
    root = np.sqrt(s)
    fresh = 999.8 + t * (6.8e-2 + t * (-9.1e-3 + t * (1.0e-4 + t * (-1.1e-6 + 6.5e-9 * t))))
    linear = 0.82 + t * (-4.1e-3 + t * (7.6e-5 + t * (-8.2e-7 + 5.4e-9 * t)))
    curved = -5.7e-3 + t * (1.0e-4 - 1.7e-6 * t)
    surface = fresh + s * (linear + curved * root + 4.8e-4 * s)
    k0 = 19652 + t * (148.4 + t * (-2.33 + t * (1.36e-2 - 5.2e-5 * t)))
    k0 += s * (54.7 + t * (-0.6 + t * (1.1e-2 - 6.2e-5 * t)))
    k0 += s * root * (7.9e-2 + t * (1.6e-2 - 5.3e-4 * t))
    k1 = 3.24 + t * (1.4e-3 + t * (1.2e-4 - 5.8e-7 * t))
    k1 += s * (2.3e-3 + t * (-1.1e-5 - 1.6e-6 * t)) + 1.9e-4 * s * root
    k2 = 8.5e-5 + t * (-6.1e-6 + 5.3e-8 * t) + s * (-9.9e-7 + t * (2.1e-8 + 9.2e-10 * t))
    return surface / (1 - p / (k0 + p * (k1 + p * k2)))


def moist_air(t, p, humidity):
    celsius = t - 273.15
    saturation = 611.2 * np.exp(17.67 * celsius / (celsius + 243.5))
    vapour = humidity * saturation
    mixing = 0.622 * vapour / (p - vapour)
    virtual = t * (1 + mixing / 0.622) / (1 + mixing)
    tau = 300 / virtual
    second = -1.6e-4 + tau * (2.1e-5 + tau * (-3.3e-5 + tau * (1.2e-6 - 4.0e-7 * tau)))
    third = 1.1e-9 + tau * (3.0e-10 + tau * (-2.2e-10 + 5.0e-11 * tau))
    ideal = p / (287.05 * virtual)
    rho = ideal / (1 + ideal * (second + ideal * third))
    return rho * (1004.6 * (1 + 0.85 * mixing) * t + (2.501e6 - 2370 * celsius) * mixing)


def solve_columns(lower, diagonal, upper, rhs):
    n = rhs.shape[-1]
    for k in range(1, n):
        w = lower[:, :, k] / diagonal[:, :, k - 1]
        diagonal[:, :, k] -= w * upper[:, :, k - 1]
        rhs[:, :, k] -= w * rhs[:, :, k - 1]
    out = np.empty_like(rhs)
    out[:, :, -1] = rhs[:, :, -1] / diagonal[:, :, -1]
    for k in range(n - 2, -1, -1):
        out[:, :, k] = (rhs[:, :, k] - upper[:, :, k] * out[:, :, k + 1]) / diagonal[:, :, k]
    return out


def vertical_mixing(energy, kappa, wet, dz, dt):
    exchange = np.zeros_like(energy)
    exchange[:, :, :-1] = dt / dz[1:] * 0.5 * (kappa[:, :, :-1] + kappa[:, :, 1:])
    lower = np.zeros_like(energy)
    lower[:, :, 1:] = -exchange[:, :, :-1] / dz[1:]
    upper = -exchange / dz
    diagonal = 1 - lower - upper + dt * 0.7 * np.sqrt(np.maximum(energy, 0.0))
    mixed = solve_columns(lower * wet, np.where(wet, diagonal, 1.0), upper * wet, energy * wet)
    return np.where(wet, np.maximum(mixed, 0.0), energy)


def upwind(velocity, behind, ahead, wet):
    return wet * (0.5 * velocity * (behind + ahead) - 0.5 * np.abs(velocity) * (ahead - behind))


def tracer_mixing(c, u, v, wet, steps, dt):
    for _ in range(steps):
        east = upwind(u[:-1], c[:-1], c[1:], wet[:-1] & wet[1:])
        north = upwind(v[:, :-1], c[:, :-1], c[:, 1:], wet[:, :-1] & wet[:, 1:])
        outflow = east[1:, 1:-1] - east[:-1, 1:-1] + north[1:-1, 1:] - north[1:-1, :-1]
        c[1:-1, 1:-1] -= dt * wet[1:-1, 1:-1] * outflow
        unstable = c[:, :, 1:] < c[:, :, :-1]
        c[:, :, 1:] = np.where(unstable, 0.5 * (c[:, :, 1:] + c[:, :, :-1]), c[:, :, 1:])
    return c


def _ocean(rng, count):
    return *rng.random((count, 64, 64, 24)), rng.random((64, 64, 24)) > 0.2


PROGRAMS = {
    "limited diffusion": (limited_diffusion, lambda rng: (rng.random((96, 96, 60)), 0.02)),
    "limited advection": (limited_advection, lambda rng: (rng.random(20_000), 50, 0.4)),
    "corners": (corners, lambda rng: (rng.random((1000, 1000), np.float32), 0.05)),
    "edges": (edges, lambda rng: (rng.random((800, 800)), 0.5)),
    "sea water": (density, lambda rng: tuple(30 * rng.random((3, 300_000)))),
    "moist air": (
        moist_air,
        lambda rng: (rng.uniform(250, 310, 500_000), rng.uniform(5e4, 1e5, 500_000), 0.6),
    ),
    "vertical mixing": (vertical_mixing, lambda rng: (*_ocean(rng, 2), 1 + rng.random(24), 0.1)),
    "tracer mixing": (tracer_mixing, lambda rng: (*_ocean(rng, 3), 5, 0.1)),
}
