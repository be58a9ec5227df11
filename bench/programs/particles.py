"""Masks, matrix products, and loops over rows or columns."""

import numpy as np


def acceleration(position, mass, softening):
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    weight = dx**2 + dy**2 + dz**2 + softening**2
    weight[weight > 0] = weight[weight > 0] ** -1.5
    return np.hstack(((dx * weight) @ mass, (dy * weight) @ mass, (dz * weight) @ mass))


def bodies(position, velocity, mass, steps, dt):
    a = acceleration(position, mass, 0.1)
    for _ in range(steps):
        velocity += a * dt / 2
        position += velocity * dt
        a = acceleration(position, mass, 0.1)
        velocity += a * dt / 2
    return position


def flock(x, y, heading, steps, radius):
    for _ in range(steps):
        dx = x[:, None] - x
        dy = y[:, None] - y
        near = np.exp(-(dx * dx + dy * dy) / radius**2)
        near[near < 0.05] = 0
        heading = np.arctan2(near @ np.sin(heading), near @ np.cos(heading))
        x += 0.01 * np.cos(heading)
        y += 0.01 * np.sin(heading)
        x[x > 1] -= 1
        y[y > 1] -= 1
    return x


def recursive_blur(image, a, b):
    forward = np.zeros_like(image)
    backward = np.zeros_like(image)
    for j in range(2, image.shape[1]):
        forward[:, j] = (
            a * image[:, j]
            + b * image[:, j - 1]
            + 0.6 * forward[:, j - 1]
            - 0.1 * forward[:, j - 2]
        )
    for j in range(image.shape[1] - 3, -1, -1):
        backward[:, j] = a * image[:, j + 1] + 0.6 * backward[:, j + 1] - 0.1 * backward[:, j + 2]
    return forward + backward


def trend_filter(series, alpha, beta):
    level = series[:, 0].copy()
    trend = np.zeros_like(level)
    smooth = np.empty_like(series)
    for t in range(series.shape[1]):
        previous = level
        level = alpha * series[:, t] + (1 - alpha) * (level + trend)
        trend = beta * (level - previous) + (1 - beta) * trend
        smooth[:, t] = level + trend
    return smooth


def shortest_paths(path):
    for k in range(path.shape[0]):
        path[:] = np.minimum(path, np.add.outer(path[:, k], path[k, :]))
    return path


def widest_paths(width):
    for k in range(len(width)):
        width = np.maximum(width, np.minimum(width[:, k, None], width[None, k, :]))
    return width


PROGRAMS = {
    "50 bodies": (bodies, lambda rng: (*rng.random((2, 50, 3)), rng.random((50, 1)), 100, 1e-3)),
    "a flock": (flock, lambda rng: (*rng.random((3, 80)), 50, 0.2)),
    "recursive blur": (recursive_blur, lambda rng: (rng.random((400, 300)), 0.3, 0.2)),
    "trend filter": (trend_filter, lambda rng: (rng.random((200, 600)), 0.3, 0.1)),
    "shortest paths": (shortest_paths, lambda rng: (rng.integers(1, 99, (200, 200), np.int32),)),
    "widest paths": (widest_paths, lambda rng: (rng.random((180, 180)),)),
}
