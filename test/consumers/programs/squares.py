"""An mpi4py program: the ranks gather Python objects, and say which libpmix they have loaded."""

import sys
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD
squares = world.allgather({"square": world.rank**2})
for line in Path("/proc/self/maps").read_text().splitlines():
    if " r-xp " in line and "/libpmix.so" in line:
        sys.stdout.write(f"rank loaded {line[line.index('/') :]}\n")
if world.rank == 0:
    sys.stdout.write(f"the squares add up to {sum(item['square'] for item in squares)}\n")
