"""Using more than one core."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

CAN_FORK = sys.platform == "linux"  # macOS's system libraries do not survive it


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def ahead[Item](items: Iterator[Item], count: int = 6) -> Generator[Item]:
    """The same items, made by another thread up to `count` early. Close it to stop that thread."""
    with ThreadPoolExecutor(1) as pool:
        waiting = deque(pool.submit(list, islice(items, 1)) for _ in range(count))
        while made := waiting.popleft().result():
            waiting.append(pool.submit(list, islice(items, 1)))
            yield from made
