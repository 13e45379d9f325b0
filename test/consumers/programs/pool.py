"""mpi4py's MPIPoolExecutor spawns two workers, which square some numbers."""

import os

from mpi4py.futures import MPIPoolExecutor


def square(number):
    return number * number, os.getpid()


if __name__ == "__main__":
    with MPIPoolExecutor(max_workers=2) as pool:
        squares, pids = zip(*pool.map(square, range(10)))
    print("sum", sum(squares), "elsewhere", os.getpid() not in pids)
