from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connections


def together(*works):
    """Starts every function at the same moment, each with a database connection of its own, and gives their results."""
    barrier = Barrier(len(works))

    def run(work):
        barrier.wait()
        try:
            return work()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))
