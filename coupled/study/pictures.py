"""Charts as pictures. It imports little, so that it can run as a process of its own."""

import base64
import io
import json
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from subprocess import PIPE, Popen
from typing import Any

CHART = "application/vnd.vegalite.v5+json"
_SCALE = 1.5

Output = dict[str, Any]
"""A notebook's, with its "data" and "metadata"."""


def with_picture(output: Output) -> Output:
    """JupyterLab draws a chart from its specification; the picture serves everywhere else."""
    import vl_convert
    from PIL import Image

    drawn = vl_convert.vegalite_to_png(output["data"][CHART], scale=_SCALE, allowed_base_urls=[])
    picture, small = Image.open(io.BytesIO(drawn)).convert("RGB"), io.BytesIO()
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")  # a third of the size
    return output | {
        "data": output["data"] | {"image/png": base64.b64encode(small.getvalue()).decode()},
        "metadata": {"image/png": {"width": round(picture.width / _SCALE)}},
    }


class Painter:
    """`with_picture` in other processes. They warm up during the fit, and draw as charts come."""

    def __init__(self, processes: list[Any], threads: ThreadPoolExecutor) -> None:
        self.idle, self.threads = SimpleQueue[Any](), threads
        self.drawings: list[Future] = []
        for process in processes:
            self.idle.put(process)

    def add(self, output: Output) -> None:
        self.drawings.append(self.threads.submit(self._draw, output))

    def finish(self) -> None:
        """Wait until the outputs that were added have their pictures."""
        if cause := next(filter(None, map(Future.exception, self.drawings)), None):
            message = "The report's charts could not be drawn; the cause is above."
            raise ChildProcessError(message) from cause

    def _draw(self, output: Output) -> None:
        process = self.idle.get()
        try:
            process.stdin.write(json.dumps(output).encode() + b"\n")
            process.stdin.flush()
            output.update(json.loads(process.stdout.readline()))
        finally:
            self.idle.put(process)


@contextmanager
def painting() -> Iterator[Painter]:
    with _process() as first, _process() as second, ThreadPoolExecutor(2) as threads:
        yield Painter([first, second], threads)


@contextmanager
def _process() -> Iterator[Popen]:
    # In a session of its own, Ctrl-C reaches only us, and we end it.
    process = Popen(
        [sys.executable, "-P", __file__], stdin=PIPE, stdout=PIPE, start_new_session=True
    )
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


if __name__ == "__main__":
    with_picture({"data": {CHART: {"mark": "point"}}})
    for line in sys.stdin:
        print(json.dumps(with_picture(json.loads(line))), flush=True)
