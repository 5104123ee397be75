"""Charts as pictures. It imports little, so that it can run as a process of its own."""

import base64
import io
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    """`with_picture` on another core. It warms up during the fit, and draws as charts are made."""

    def __init__(self) -> None:
        self.outputs: list[Output] = []
        # In a session of its own, Ctrl-C reaches only us, and we end it.
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def add(self, output: Output) -> None:
        self.outputs.append(output)
        with suppress(BrokenPipeError):  # `finish` will say so
            self.process.stdin.write(json.dumps(output).encode() + b"\n")
            self.process.stdin.flush()

    def finish(self) -> None:
        """Put the pictures into the outputs that were added."""
        drawn = self.process.communicate()[0].splitlines()
        if self.process.returncode:
            raise ChildProcessError("The report's charts could not be drawn; the cause is above.")
        for output, line in zip(self.outputs, drawn, strict=True):
            output.update(json.loads(line))


@contextmanager
def painting() -> Iterator[Painter]:
    painter = Painter()
    with painter.process:
        try:
            yield painter
        finally:
            painter.process.kill()


if __name__ == "__main__":
    with_picture({"data": {CHART: {"mark": "point"}}})
    sys.stdout.writelines([json.dumps(with_picture(json.loads(line))) + "\n" for line in sys.stdin])
