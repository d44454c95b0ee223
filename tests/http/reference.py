"""What docs/filters.md says each step computes, in float64 on SciPy and Pillow.

apply() takes a step as /process does, and returns unrounded levels. Inside, a plane is one channel
with values from 0 to 1.
"""

import math
from fractions import Fraction
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage, signal

SCIPY_MODES = {
    "clamp": "nearest",
    "reflect": "reflect",
    "mirror": "mirror",
    "wrap": "grid-wrap",
    "zero": "grid-constant",
}
BORDERS = list(SCIPY_MODES)


def padded(plane, margin_y, margin_x, border):
    """SciPy's 2-D filters lose a border's pattern far from a small image, so pad for them."""
    height, width = plane.shape
    places = np.mgrid[-margin_y : height + margin_y, -margin_x : width + margin_x]
    return ndimage.map_coordinates(plane, places, order=0, mode=SCIPY_MODES[border])


def footprints(plane, shape, anchor, border, size="same"):
    """The part of the padded plane that a kernel of `shape` slides over. `anchor` is (y, x)."""
    slices = []
    for length, side, offset in zip(plane.shape, shape, anchor):
        before, after = {
            "same": (offset, side - 1 - offset),
            "full": (side - 1, side - 1),
            "valid": (0, 0),
        }[size]
        slices.append(slice(side - before, side + length + after))
    return padded(plane, *shape, border)[tuple(slices)]


def correlated(plane, kernel, border, anchor=None, size="same"):
    anchor = anchor or [side // 2 for side in kernel.shape]
    return signal.correlate2d(
        footprints(plane, kernel.shape, anchor, border, size), kernel, "valid"
    )


def by_planes(function, planes):
    return np.dstack([function(planes[..., c]) for c in range(planes.shape[2])])


def split(image):
    """Colour, and alpha or None."""
    return (image, None) if image.shape[2] % 2 else (image[..., :-1], image[..., -1:])


def joined(colour, alpha):
    return colour if alpha is None else np.dstack([colour, alpha])


def to_light(level):
    return np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)


def from_light(light):
    light = light.clip(0, 1)
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def over_alpha(colour, alpha):
    return np.divide(colour, alpha, out=np.zeros_like(colour), where=alpha > 1e-11)


def premultiplied(function, image, linear=False, finish=lambda colour: colour):
    colour, alpha = split(image)
    colour = to_light(colour) if linear else colour
    colour = by_planes(function, colour if alpha is None else colour * alpha)
    if alpha is not None:
        alpha = by_planes(function, alpha)
        colour = over_alpha(colour, alpha)
    return joined(from_light(finish(colour)) if linear else finish(colour), alpha)


def keeping_alpha(function, image):
    colour, alpha = split(image)
    return joined(by_planes(function, colour), alpha)


def y_and_x(value):
    return np.broadcast_to(value, 2)[::-1]


def offsets(radius):
    """dy and dx over a square."""
    return np.indices((2 * radius + 1,) * 2) - radius


def gaussian(plane, sigma, border):
    return ndimage.gaussian_filter(plane, y_and_x(sigma), mode=SCIPY_MODES[border], truncate=7)


def box(plane, radius, border):
    return ndimage.uniform_filter(plane, 2 * y_and_x(radius) + 1, mode=SCIPY_MODES[border])


def disk(plane, radius, border):
    inside = np.hypot(*offsets(radius)) <= radius
    return correlated(plane, inside / inside.sum(), border)


def motion(plane, length, border, angle=0):
    dy, dx = offsets(int(length / 2) + 2)
    turned = (dx + 1j * dy) * np.exp(1j * math.radians(angle))
    weights = (1 - abs(turned.imag)).clip(0) * ((length + 1) / 2 - abs(turned.real)).clip(0, 1)
    return correlated(plane, weights / weights.sum(), border)


def ranked(rank_filter, plane, element, anchor, border):
    """One of ndimage's rank filters over source(x + d), for the offsets d of `element`."""
    result = rank_filter(footprints(plane, element.shape, anchor, border), footprint=element)
    top, left = (side // 2 for side in element.shape)
    return result[top : top + plane.shape[0], left : left + plane.shape[1]]


def median(image, radius, border):
    square = np.ones((2 * radius + 1,) * 2, bool)
    return by_planes(
        lambda p: ranked(ndimage.median_filter, p, square, (radius,) * 2, border), image
    )


def bilateral(image, sigma, border, **keys):
    colour, alpha = split(image)
    radius, spread = math.ceil(2 * sigma), keys.get("range", 30) / 255
    around = by_planes(lambda plane: padded(plane, radius, radius, border), colour)
    around = np.lib.stride_tricks.sliding_window_view(around, (2 * radius + 1,) * 2, (0, 1))
    difference = np.linalg.norm(around - colour[..., None, None], axis=2, keepdims=True)
    weights = np.exp(-((np.hypot(*offsets(radius)) / sigma) ** 2 + (difference / spread) ** 2) / 2)
    return joined((weights * around).sum((3, 4)) / weights.sum((3, 4)), alpha)


def blur(image, border="clamp", linear=False, **keys):
    kind = keys.pop("type", "gaussian" if "sigma" in keys else "box")
    if kind in {"median", "bilateral"}:
        return (median if kind == "median" else bilateral)(image, border=border, **keys)
    function = {"gaussian": gaussian, "box": box, "disk": disk, "motion": motion}[kind]
    return premultiplied(partial(function, border=border, **keys), image, linear)


def divided_weights(kernel, divisor=None, **_):
    if isinstance(kernel, dict):
        kernel = np.multiply.outer(kernel["y"], kernel["x"])
    kernel = np.array(kernel, float)
    sums_to_zero = abs(kernel.sum()) <= abs(kernel).sum() / 100
    return kernel / (divisor or (1 if sums_to_zero else kernel.sum()))


def convolve(image, offset=0, absolute=False, alpha="auto", linear=False, **keys):
    weights = divided_weights(**keys)
    weights = np.flip(weights) if keys.get("flip") else weights
    anchor = keys["anchor"][::-1] if "anchor" in keys else [side // 2 for side in weights.shape]
    slide = partial(
        correlated, border=keys.get("border", "clamp"), anchor=anchor, size=keys.get("size", "same")
    )
    weigh = partial(slide, kernel=weights)

    def finish(values):
        return (abs(values) if absolute else values) + offset / 255

    blurs = (weights >= 0).all() and abs(weights.sum() - 1) <= 1e-4 and offset == 0
    colour, cover = split(image)
    if cover is None or alpha == "premultiply" or (alpha == "auto" and blurs):
        return premultiplied(weigh, image, linear, finish)
    if alpha == "straight":
        cover = finish(by_planes(weigh, cover))
    else:
        under_anchor = signal.unit_impulse(weights.shape, tuple(anchor))
        cover = by_planes(partial(slide, kernel=under_anchor), cover)
    return joined(premultiplied(weigh, colour, linear, finish), cover)


def sharpen(image, sigma=1, amount=1, threshold=0, border="clamp"):
    def sharpened(plane):
        detail = plane - gaussian(plane, sigma, border)
        return plane + amount * (detail - detail.clip(-threshold / 255, threshold / 255))

    return keeping_alpha(sharpened, image)


def edges(image, border="clamp"):
    def strength(plane):
        around = padded(plane, 1, 1, border)
        return np.hypot(ndimage.sobel(around, 0), ndimage.sobel(around, 1))[1:-1, 1:-1] / 4

    return keeping_alpha(strength, image)


def element_of(radius=0, shape="square", kernel=None):
    if kernel is not None:
        return np.array(kernel, bool)
    dy, dx = abs(offsets(radius))
    if shape == "cross":
        return np.minimum(dy, dx) == 0
    return (np.hypot if shape == "disk" else np.maximum)(dy, dx) <= radius


def erode(image, border="clamp", **keys):
    element = element_of(**keys)
    anchor = [side // 2 for side in element.shape]
    return by_planes(lambda p: ranked(ndimage.minimum_filter, p, element, anchor, border), image)


def dilate(image, border="clamp", **keys):
    """Reading source(x - d) is reading source(x + d) of the image turned by 180 degrees."""
    element = element_of(**keys)
    anchor = [side // 2 for side in element.shape]

    def dilated(plane):
        return np.flip(ranked(ndimage.maximum_filter, np.flip(plane), element, anchor, border))

    return by_planes(dilated, image)


def pixelate(image, block, linear=False):
    rows, columns = np.indices(image.shape[:2]) // block
    labels = rows * (columns.max() + 1) + columns
    return premultiplied(
        lambda plane: ndimage.mean(plane, labels, np.arange(labels.max() + 1))[labels],
        image,
        linear,
    )


def scaled_size(size, wanted, fit, enlarge):
    scales = [Fraction(new, old) if new else None for new, old in zip(wanted, size)]
    if fit != "stretch":
        scales = [(min if fit == "inside" else max)(filter(None, scales))] * 2
    scales = [scale if scale and (enlarge or scale < 1) else 1 for scale in scales]
    return [max(1, int(old * scale + Fraction(1, 2))) for old, scale in zip(size, scales)]


def resize(image, width=None, height=None, fit="inside", enlarge=True, linear=False):
    size = scaled_size(image.shape[1::-1], (width, height), fit, enlarge)

    def lanczos(plane):
        return np.asarray(Image.fromarray(np.float32(plane)).resize(size, Image.LANCZOS), float)

    result = premultiplied(lanczos, image, linear)
    if fit != "cover":
        return result
    width, height = min(width, size[0]), min(height, size[1])
    return crop(result, width, height, (size[0] - width) // 2, (size[1] - height) // 2)


def crop(image, width, height, x=0, y=0):
    return image[y:, x:][:height, :width]


def coverage(size, regions, units="pixels", invert=False):
    """`size` is (height, width). The result has one channel."""
    centres = np.moveaxis(np.indices(size), 0, 2) + 0.5
    unit = np.array(size) if units == "fraction" else 1
    covered = np.zeros(size)
    for region in regions:
        half = np.array([region["height"], region["width"]]) * unit / 2
        away = abs(centres - (np.array([region["y"], region["x"]]) * unit + half))
        if region.get("shape") == "ellipse":
            distance = (np.linalg.norm(away / half, axis=2) - 1) * half.min()
        else:
            distance = np.linalg.norm((away - half).clip(0), axis=2)
        covered = np.maximum(
            covered, np.interp(distance, [0, region.get("feather") or 1e-300], [1, 0])
        )
    return np.atleast_3d(1 - covered if invert else covered)


def mixed(source, filtered, share):
    (old, old_alpha), (new, new_alpha) = split(source), split(filtered)
    if old_alpha is None:
        return old + share * (new - old)
    alpha = old_alpha + share * (new_alpha - old_alpha)
    return joined(over_alpha((1 - share) * old * old_alpha + share * new * new_alpha, alpha), alpha)


OPS = {
    "blur": blur,
    "convolve": convolve,
    "sharpen": sharpen,
    "edges": edges,
    "erode": erode,
    "dilate": dilate,
    "open": lambda image, **keys: dilate(erode(image, **keys), **keys),
    "close": lambda image, **keys: erode(dilate(image, **keys), **keys),
    "pixelate": pixelate,
    "resize": resize,
    "crop": crop,
}


def apply(image, step):
    keys, white = dict(step), np.iinfo(image.dtype).max
    confinement = {key: keys.pop(key) for key in ("regions", "units", "invert") if key in keys}
    result = OPS[keys.pop("op")](image / white, **keys).clip(0, 1)
    if confinement:
        result = mixed(image / white, result, coverage(image.shape[:2], **confinement))
    return result * white


def tolerance(step, depth):
    """The error that docs/filters.md allows a step, in levels."""
    op, kind = step["op"], step.get("type")
    if op in {"erode", "dilate", "open", "close", "crop"} or kind == "median":
        return int(any("feather" in region for region in step.get("regions", [])))
    if depth == 8:
        levels = 2 if step.get("linear") else 1
    else:
        has_gaussian = op == "sharpen" or ("sigma" in step and kind != "bilateral")
        levels = 64 if has_gaussian or step.get("linear") else 4
    gain = abs(divided_weights(**step)).sum() if op == "convolve" else 1
    return levels * max(1, gain / 16)


def assert_matches(got, source, step):
    """`got` must be the step's result on `source`, within its tolerance."""
    want = apply(source, step)
    assert (got.shape, got.dtype) == (want.shape, source.dtype), step
    error = abs(got - np.rint(want))
    allowed = tolerance(step, 8 * source.itemsize)
    if got.shape[2] % 2 == 0 and (allowed or "regions" in step):
        error[..., :-1] *= want[..., -1:] / np.iinfo(source.dtype).max
    worst = np.unravel_index(error.argmax(), error.shape)
    assert error[worst] <= allowed, (
        f"{got[worst]} for {want[worst]:.2f} at {worst} of {source.shape} {source.dtype}: {step}"
    )
