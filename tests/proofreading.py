"""What a journal's editor checks in a figure, measured on what is really drawn."""

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import Collection, LineCollection, PathCollection
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from blockfit.plots import style

PAGE = (17, 22)  # centimetres
RULES = {style.INK, style.MUTED, style.RULE, "#ffffff", "#000000"}  # frames, grids and brackets


class Recorder(RendererAgg):
    """Keeps each line of text with its size and the corners of its ink."""

    def draw_text(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
        assert not ismath, s
        width, height, descent = self.get_text_width_height_descent(s, prop, False)
        box = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - [0, descent]
        corners = Affine2D().rotate_deg(angle).translate(x, self.height - y).transform(box)
        self.texts.append((s, prop.get_size_in_points(), corners))


def drawn_texts(figure):
    renderer = Recorder(*figure.bbox.size, figure.dpi)
    renderer.texts = []
    figure.draw(renderer)
    return renderer.texts


def overlapping(texts, slack=0.5):
    """Pairs of texts that no line separates. The slack is in pixels."""
    boxes = np.array([corners for *_, corners in texts])
    low, high = boxes.min(1), boxes.max(1)
    near = np.triu(((low[:, None] < high) & (high[:, None] > low)).all(2), 1)
    pairs = []
    for a, b in zip(*near.nonzero(), strict=True):
        sides = np.concatenate([np.diff(boxes[at, :3], axis=0) for at in (a, b)])
        first, second = boxes[[a, b]] @ (sides.T / np.hypot(*sides.T).clip(1e-9))
        shared = np.minimum(first.max(0), second.max(0)) - np.maximum(first.min(0), second.min(0))
        if shared.min() > slack:
            pairs.append((texts[a][0], texts[b][0]))
    return pairs


def marks(artist):
    """Each (colour, shape) of an artist. The shape is a marker's outline, a dash or a fill."""
    if isinstance(artist, Line2D):
        found = set()
        if artist.get_linestyle() != "None":
            found.add((to_hex(artist.get_color()), "dashed" if artist.is_dashed() else "solid"))
        if artist.get_marker() not in ("None", "none", ""):
            marker = MarkerStyle(artist.get_marker())
            path = marker.get_path().transformed(marker.get_transform())
            found.add((to_hex(artist.get_markerfacecolor()), _outline(path)))
        return found
    fills = to_rgba_array(artist.get_facecolor())
    fills = fills[fills[:, 3] > 0]
    if isinstance(artist, LineCollection) or not len(fills):
        dashes = artist.get_linestyle()
        dashed = dashes[0][1] is not None if isinstance(artist, Collection) else dashes == "--"
        edges = to_rgba_array(artist.get_edgecolor())
        return {(to_hex(edge), "dashed" if dashed else "solid") for edge in edges}
    if isinstance(artist, PathCollection):
        shape = _outline(artist.get_paths()[0])
    else:
        shape = artist.get_hatch() or "fill"
    return {(to_hex(fill), shape) for fill in np.unique(fills, axis=0)}


def _outline(path):
    return str((path.vertices.round(2) + 0).tolist())


def unkeyed(figure):
    """The marks that no key, colour bar or note explains."""
    keyed = set()
    for legend in figure.findobj(Legend):
        keyed.update(*map(marks, legend.legend_handles))
    drawn = set()
    for axes in figure.axes:
        if not hasattr(axes, "_colorbar"):
            drawn.update(*map(marks, [*axes.lines, *axes.collections, *axes.patches]))
            for image in axes.images:
                if image.get_array().ndim == 3:
                    drawn |= _strange_colours(image.get_array(), keyed)
                elif image.colorbar is None:
                    drawn.add((image.cmap.name, "scale"))
    if any("Each + or" in text.get_text() for text in figure.texts):
        keyed.update(*(marks(Line2D([], [], ls="", marker=m, color="w")) for m in "+_"))
    left = drawn - keyed - {(colour, shape) for colour in RULES for shape in ("solid", "fill")}
    is_one_series = not keyed and len(left) == 1 and next(iter(left))[1] != "scale"
    return set() if is_one_series else left


def _strange_colours(pixels, keyed):
    """Those that are no mixture of the key's colours."""
    from scipy.optimize import nnls

    fills = [style.rgb(colour) for colour, shape in keyed if shape == "fill"]
    key = np.c_[np.reshape([*fills, (1, 1, 1)], (-1, 3)), np.ones(len(fills) + 1)].T
    codes = np.unique(np.rint(np.asarray(pixels) * 255).astype(int) @ [65536, 256, 1])
    colours = [f"#{code:06x}" for code in codes[:: len(codes) // 200 + 1]]
    return {(c, "pixel") for c in colours if nnls(key, [*style.rgb(c), 1])[1] > 0.02}


def proofread(figure, page=PAGE):
    """Returns the lines of text."""
    texts = drawn_texts(figure)
    inside = figure.bbox.padded(-1)
    faults = {
        "size": [
            cm
            for cm, most in zip(figure.get_size_inches() * 2.54, page, strict=True)
            if cm > most + 1e-6
        ],
        "too small": [text for text, size, _ in texts if size < 6],
        "cut off": [text for text, _, box in texts if inside.count_contains(box) < 4],
        "overlapping": overlapping(texts),
        "without a key": unkeyed(figure),
    }
    assert not any(faults.values()), {name: found for name, found in faults.items() if found}
    return [text for text, *_ in texts]
