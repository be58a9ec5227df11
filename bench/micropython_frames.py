"""Run by MicroPython: time and heap on a 320x240 frame, beside a loop, and ulab if it is there."""

import gc
import time
from array import array

import fusecast as fc

PIXELS = 320 * 240
frame = bytearray(bytes(range(256)) * (PIXELS // 256))
average = array("f", bytes(4 * PIXELS))
names = {"f": frame, "avg": average}


def gamma_by_loop():
    for i in range(PIXELS):
        frame[i] = int(255 * (frame[i] / 255) ** 0.45)


def average_by_loop():
    for i in range(PIXELS):
        average[i] += 0.1 * (frame[i] - average[i])


JOBS = [
    ("gamma", "Fusecast", lambda: fc.evaluate("f[...] = uint8(255 * (f / 255)**0.45)", names)),
    ("gamma", "a loop", gamma_by_loop),
    ("average", "Fusecast, prepared", fc.prepare("avg += 0.1*(f - avg)", names)),
    ("average", "a loop", average_by_loop),
]

try:
    from ulab import numpy as np
except ImportError:
    print("This MicroPython has no ulab.")
else:
    pixels, means = np.frombuffer(frame, dtype=np.uint8), np.zeros(PIXELS)

    def gamma_by_ulab():
        pixels[:] = 255 * (pixels / 255) ** 0.45

    def average_by_ulab():
        global means
        means += 0.1 * (pixels - means)

    JOBS += [("gamma", "ulab", gamma_by_ulab), ("average", "ulab", average_by_ulab)]


def microseconds_of(job):
    frame[:] = bytes(range(256)) * (PIXELS // 256)
    gc.collect()
    start = time.ticks_us()
    job()
    return time.ticks_diff(time.ticks_us(), start)


def garbage_of(job):
    gc.collect()
    gc.disable()
    before = gc.mem_alloc()
    job()
    left = gc.mem_alloc() - before
    gc.enable()
    return left


print("| Job | By | µs | Bytes left to collect |\n|---|---|--:|--:|")
for name, way, job in sorted(JOBS, key=lambda row: row[:2]):
    best = min(microseconds_of(job) for _ in range(5))
    print("|", name, "|", way, "|", best, "|", garbage_of(job), "|")
