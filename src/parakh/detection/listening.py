"""Running a network over windows of speech."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from parakh.audio import Samples
from parakh.audio.quality import measure
from parakh.audio.windows import Window
from parakh.detection.calibration import Heard
from parakh.runtime import Session

Logit = Callable[[Samples], float]


def network_logit(session: Session) -> Logit:
    """One window a run: int8 scales are taken from the batch, and must not depend on company."""
    return lambda samples: session.run(None, {"waves": samples[None]})[0].item()


def listen(windows: Iterable[Window], logit: Logit, threads: int = 1) -> Iterator[Heard]:
    """In order. With more threads, windows are scored while later ones are being decoded."""

    def hear(window: Window) -> Heard:
        times_s = window.start_s, window.end_s, window.speech_s
        return Heard(*times_s, logit(window.samples), *measure(window.samples), window.channel)

    if threads == 1:
        yield from map(hear, windows)
        return
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Heard]] = deque()
        for window in windows:
            waiting.append(pool.submit(hear, window))
            if len(waiting) > 4 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
