"""Flows on small grids, with helper functions and a statement for each edge."""

import numpy as np


def divergence_source(u, v, dt, dx):
    dudx = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * dx)
    dvdy = (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * dx)
    dudy = (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * dx)
    dvdx = (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * dx)
    return (dudx + dvdy) / dt - dudx**2 - 2 * dudy * dvdx - dvdy**2


def relax_pressure(p, source, dx, sweeps):
    for _ in range(sweeps):
        old = p.copy()
        p[1:-1, 1:-1] = (
            old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1] - dx**2 * source
        ) / 4
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0
    return p


def transport(f, u, v, nu, dx):
    middle = f[1:-1, 1:-1]
    carried = u[1:-1, 1:-1] * (middle - f[1:-1, :-2]) + v[1:-1, 1:-1] * (middle - f[:-2, 1:-1])
    spread = f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * middle
    return nu * spread / dx**2 - carried / dx


def cavity(u, v, p, steps, dt, dx, nu):
    for _ in range(steps):
        p = relax_pressure(p, divergence_source(u, v, dt, dx), dx, 20)
        du = transport(u, u, v, nu, dx) - (p[1:-1, 2:] - p[1:-1, :-2]) / (2 * dx)
        dv = transport(v, u, v, nu, dx) - (p[2:, 1:-1] - p[:-2, 1:-1]) / (2 * dx)
        u[1:-1, 1:-1] += dt * du
        v[1:-1, 1:-1] += dt * dv
        u[-1, :] = 1
    return u


def cavity_vorticity(psi, w, steps, dt, dx, nu):
    for _ in range(steps):
        for _ in range(15):
            psi[1:-1, 1:-1] = 0.25 * (
                psi[2:, 1:-1]
                + psi[:-2, 1:-1]
                + psi[1:-1, 2:]
                + psi[1:-1, :-2]
                + dx * dx * w[1:-1, 1:-1]
            )
        w[0, :] = -2 * psi[1, :] / dx**2
        w[-1, :] = -2 * psi[-2, :] / dx**2 - 2 / dx
        w[:, 0] = -2 * psi[:, 1] / dx**2
        w[:, -1] = -2 * psi[:, -2] / dx**2
        u = np.zeros_like(psi)
        v = np.zeros_like(psi)
        u[1:-1, :] = (psi[2:, :] - psi[:-2, :]) / (2 * dx)
        v[:, 1:-1] = (psi[:, :-2] - psi[:, 2:]) / (2 * dx)
        w[1:-1, 1:-1] += dt * transport(w, u, v, nu, dx)
    return w


def channel(u, steps, dt, dx, nu, force):
    change = 1.0
    for _ in range(steps):
        old = u.copy()
        c, k = dt / dx, nu * dt / dx**2
        u[1:-1, 1:-1] = (
            old[1:-1, 1:-1]
            - c * old[1:-1, 1:-1] * (old[1:-1, 1:-1] - old[1:-1, :-2])
            + k * (old[1:-1, 2:] - 2 * old[1:-1, 1:-1] + old[1:-1, :-2])
            + k * (old[2:, 1:-1] - 2 * old[1:-1, 1:-1] + old[:-2, 1:-1])
            + force * dt
        )
        u[1:-1, -1] = (
            old[1:-1, -1]
            - c * old[1:-1, -1] * (old[1:-1, -1] - old[1:-1, -2])
            + k * (old[1:-1, 0] - 2 * old[1:-1, -1] + old[1:-1, -2])
            + k * (old[2:, -1] - 2 * old[1:-1, -1] + old[:-2, -1])
            + force * dt
        )
        u[1:-1, 0] = (
            old[1:-1, 0]
            - c * old[1:-1, 0] * (old[1:-1, 0] - old[1:-1, -1])
            + k * (old[1:-1, 1] - 2 * old[1:-1, 0] + old[1:-1, -1])
            + k * (old[2:, 0] - 2 * old[1:-1, 0] + old[:-2, 0])
            + force * dt
        )
        change = (np.sum(u) - np.sum(old)) / np.sum(u)
    return u * change


def shallow_channel(h, u, v, steps, dt, dx):
    g = 9.81
    for _ in range(steps):
        u[:, :-1] -= g * dt / dx * (h[:, 1:] - h[:, :-1])
        u[:, -1] -= g * dt / dx * (h[:, 0] - h[:, -1])
        v[:-1, :] -= g * dt / dx * (h[1:, :] - h[:-1, :])
        v[-1, :] = 0
        h[1:, 1:] -= dt / dx * (u[1:, 1:] - u[1:, :-1] + v[1:, 1:] - v[:-1, 1:])
        h[1:, 0] -= dt / dx * (u[1:, 0] - u[1:, -1] + v[1:, 0] - v[:-1, 0])
        h[0, :] = h[1, :]
    return h


def _still(count, n):
    return [np.zeros((n, n)) for _ in range(count)]


PROGRAMS = {
    "cavity": (cavity, lambda rng: (*_still(3, 61), 20, 1e-4, 1 / 60, 0.1)),
    "cavity, by vorticity": (cavity_vorticity, lambda rng: (*_still(2, 65), 20, 1e-4, 1 / 64, 0.1)),
    "channel": (channel, lambda rng: (*_still(1, 61), 100, 1e-4, 1 / 60, 0.1, 1.0)),
    "shallow channel": (
        shallow_channel,
        lambda rng: (rng.random((64, 96)), *np.zeros((2, 64, 96)), 100, 0.01, 1.0),
    ),
}
