"""Drawing an array's cells quickly."""

from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox, IdentityTransform


class CellImage(AxesImage):
    """An image of one pixel a cell. matplotlib would enlarge it in floats, which takes seconds."""

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        assert self.axes is not None
        box = Bbox.intersection(self.get_window_extent(), self.axes.bbox)
        if unsampled or box is None:
            return super().make_image(renderer, magnification, unsampled)
        colours = self.to_rgba(np.asarray(self.get_array()), bytes=True)
        pixels, corners = colours.view(np.uint32)[..., 0], np.rint(box.get_points() * magnification)
        spans = self.axes.transData.inverted().transform(corners / magnification)
        for axis, (first, last), (start, end) in zip((1, 0), corners.T, spans.T, strict=True):
            middles = np.linspace(start, end, 2 * int(last - first) + 1)[1::2]
            pixels = pixels.take(middles.astype(np.intp), axis, mode="clip")
        image = pixels.view(np.uint8).reshape(*pixels.shape, 4)
        return image, *corners[0] / magnification, IdentityTransform()
