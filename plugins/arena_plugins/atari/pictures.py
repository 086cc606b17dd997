"""Draws Atari screens as SVG pictures and GIF animations."""

from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from itertools import chain
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

_FRAMES_PER_SECOND: Final = 60


def svg(screen: NDArray[np.uint8]) -> str:
    """Returns an SVG document that holds the screen as a PNG."""
    png = BytesIO()
    _indexed(screen).save(png, "png")
    height, width, _ = screen.shape
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">\n'
        f'<image width="{width}" height="{height}" style="image-rendering:pixelated" '
        f'href="data:image/png;base64,{b64encode(png.getvalue()).decode()}"/>\n'
        "</svg>"
    )


def gif(screens: Iterable[NDArray[np.uint8]], frame_skip: int) -> bytes:
    """Returns a GIF of screens that are `frame_skip` frames apart, at the console's real speed.

    Frames are encoded as they come: `Image.save` would hold all of a half-hour game in memory.
    """
    centiseconds = 100 * frame_skip / _FRAMES_PER_SECOND
    rest = iter(screens)
    previous = first = next(rest)
    parts = GifImagePlugin.getheader(_indexed(first), info={"loop": 0})[0]
    for step, screen in enumerate(chain([first], rest)):
        changed = np.flatnonzero((screen != previous).any(axis=(1, 2))) if step else [0, -1]
        top, bottom = (changed[0], changed[-1] % len(screen)) if len(changed) else (0, 0)
        # Delays are whole centiseconds, so they alternate to keep time.
        delay = round((step + 1) * centiseconds) - round(step * centiseconds)
        parts += GifImagePlugin.getdata(
            _indexed(screen[top : bottom + 1]),
            offset=(0, int(top)),
            duration=10 * delay,
            include_color_table=True,
        )
        previous = screen
    return b"".join([*parts, b";"])


def _indexed(screen: NDArray[np.uint8]) -> Image.Image:
    """Converts a screen to a palette of 256 colours, which is more than any game shows at once."""
    return Image.fromarray(screen).quantize(method=Image.Quantize.MAXCOVERAGE)
