"""Programs as a scientist writes them in NumPy, two of each kind, for timing @fuse.

Each module lists its own in PROGRAMS, with a function that makes the arguments.
"""

from . import fields, fluids, loops, particles, sweeps

WHOLE_ARRAY = {**fluids.PROGRAMS, **sweeps.PROGRAMS, **fields.PROGRAMS, **particles.PROGRAMS}
ELEMENT_LOOPS = loops.PROGRAMS
