"""What docs/filters.md says each step computes, in float64 on SciPy and Pillow.

apply() takes a step as /process does, but with arrays for `mask` and `source`, and returns
unrounded levels. Inside, a plane is one channel with values from 0 to 1.
"""

import math
from fractions import Fraction
from functools import partial

import numpy as np
from PIL import Image
from reference_pixels import (
    alpha_of,
    as_fractions,
    by_planes,
    fill,
    flat,
    joined,
    keeping_alpha,
    mixed,
    premultiplied,
    split,
)
from reference_regions import coverage, distance_to_polygon, redact_by_means
from scipy import interpolate, ndimage, signal

SCIPY_MODES = {
    "clamp": "nearest",
    "reflect": "reflect",
    "mirror": "mirror",
    "wrap": "grid-wrap",
    "zero": "grid-constant",
}
BORDERS = list(SCIPY_MODES)
GRAVITIES = ["center", "east", "west"] + [
    y + x for y in ("north", "south") for x in ("", "east", "west")
]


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


def y_and_x(value):
    return np.broadcast_to(value, 2)[::-1]


def offsets(radius):
    """dy and dx over a square."""
    return np.indices((2 * radius + 1,) * 2) - radius


def gaussian(plane, sigma, border):
    return ndimage.gaussian_filter(plane, y_and_x(sigma), mode=SCIPY_MODES[border], truncate=7)


def box(plane, radius, border):
    return ndimage.uniform_filter(plane, 2 * y_and_x(radius) + 1, mode=SCIPY_MODES[border])


def aperture(radius, blades=None, angle=0):
    """What a point of light becomes."""
    dy, dx = offsets(radius)
    if blades and radius:
        corners = radius * np.exp(-1j * np.radians(angle + 360 * np.arange(blades) / blades))
        return distance_to_polygon(dx + 1j * dy, corners) == 0
    return np.hypot(dy, dx) <= radius


def disk(plane, radius, border, **shape):
    inside = np.flip(aperture(radius, **shape))
    return correlated(plane, inside / inside.sum(), border)


def gaussian_rows(length, places, sigmas, border):
    """For each of `places` on an axis, the weight of every pixel, with the border folded in."""
    reach = math.ceil(6 * sigmas.max())
    distances = np.arange(-reach, reach + 1)
    weights = np.exp(-((distances / sigmas.clip(1e-9)[:, None]) ** 2) / 2)
    weights /= weights.sum(1, keepdims=True)
    # Numbered from 1, so that a zero border reads a column that is then dropped.
    pixels = padded(np.arange(1.0, length + 1)[None], 0, reach, border)[0].astype(int)
    cells = pixels[places[:, None] + distances + reach] + np.c_[: len(places)] * (length + 1)
    sums = np.bincount(cells.ravel(), weights.ravel(), len(places) * (length + 1))
    return sums.reshape(-1, length + 1)[:, 1:]


def varying_gaussian(size, share, sigma, border):
    """The function that blurs a plane exactly, each pixel by its own share of sigma."""
    down, across = (
        gaussian_rows(length, places.ravel(), each * share.ravel(), border)
        for length, places, each in zip(size, np.indices(size), y_and_x(sigma))
    )
    return lambda plane: (down @ plane * across).sum(1).reshape(size)


def varying_disk(plane, share, radius, **keys):
    """Under a radius of 1, apply() fades towards the source."""
    radii = (radius * share[..., 0]).clip(1)
    shares = [(1 - abs(radii - whole)).clip(0) for whole in range(radius + 1)]
    return sum(each * disk(plane, whole, **keys) for whole, each in enumerate(shares) if each.any())


def highlight_gains(image, amount):
    colour = split(image)[0]
    luminance = (colour * (0.213, 0.715, 0.072)).sum(2, keepdims=True)
    return 1 + 3 * amount * (5 * luminance - 4).clip(0, 1) ** 2


def motion(plane, length, border, angle=0):
    dy, dx = offsets(int(length / 2) + 2)
    turned = (dx + 1j * dy) * np.exp(1j * math.radians(angle))
    weights = (1 - abs(turned.imag)).clip(0) * ((length + 1) / 2 - abs(turned.real)).clip(0, 1)
    return correlated(plane, weights / weights.sum(), border)


def swept(plane, factors, center, border):
    """The mean at these multiples of each pixel's complex offset from the centre."""
    y, x = np.indices(plane.shape)
    middle = (np.multiply(center, plane.shape[::-1]) - 0.5) @ (1, 1j)
    places = middle + np.multiply.outer(factors, x + 1j * y - middle)
    margin = math.ceil(math.hypot(*plane.shape)) + 2
    around = padded(plane, margin, margin, border)
    at = places.imag + margin, places.real + margin
    return ndimage.map_coordinates(around, at, order=1).mean(0)


def shares_of(length):
    """From 0 to 1, for points under a pixel apart along that length."""
    count = math.ceil(length) + 16
    return (np.arange(count) + 0.5) / count


def zoom(plane, amount, border, center=(0.5, 0.5)):
    return swept(plane, 1 - amount * shares_of(amount * math.hypot(*plane.shape)), center, border)


def spin(plane, angle, border, center=(0.5, 0.5)):
    arc = math.radians(angle)
    shares = shares_of(arc * math.hypot(*plane.shape))
    return swept(plane, np.exp(1j * arc * (shares - 0.5)), center, border)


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


def blur(image, border="clamp", linear=False, highlights=0, vary=None, **keys):
    """`vary` is the coverage, for a blur that follows it."""
    kind = keys.pop("type", "gaussian" if "sigma" in keys else "box")
    if kind in {"median", "bilateral"}:
        return (median if kind == "median" else bilateral)(image, border=border, **keys)
    if kind == "gaussian" and vary is not None:
        function = varying_gaussian(image.shape[:2], vary, border=border, **keys)
        return premultiplied(function, image, linear)
    if kind == "disk" and keys["radius"]:
        function = disk if vary is None else partial(varying_disk, share=vary)
        gain = highlight_gains(image, highlights * (1 if vary is None else vary))
        return premultiplied(partial(function, border=border, **keys), image, linear, gain=gain)
    function = {f.__name__: f for f in (gaussian, box, disk, motion, zoom, spin)}[kind]
    return premultiplied(partial(function, border=border, **keys), image, linear)


def isolated_blur(image, share, linear=False, highlights=0, **keys):
    def mean(values, weights, **light):
        return blur(joined(values, weights), **light, **keys)[..., :-1]

    colour, alpha = split(image)
    colour = mean(colour, share * alpha_of(image), linear=linear, highlights=highlights)
    return joined(colour, None if alpha is None else mean(alpha, share))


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


def opening(image, **keys):
    return dilate(erode(image, **keys), **keys)


def closing(image, **keys):
    return erode(dilate(image, **keys), **keys)


def tophat(image, **keys):
    colour, alpha = split(image)
    return joined(colour - opening(colour, **keys), alpha)


def blackhat(image, **keys):
    colour, alpha = split(image)
    return joined(closing(colour, **keys) - colour, alpha)


def adjust(image, brightness=1, contrast=1, saturation=1):
    colour, alpha = split(image)
    colour = (0.5 + contrast * ((brightness * colour).clip(0, 1) - 0.5)).clip(0, 1)
    luminance = (colour * (0.213, 0.715, 0.072)).sum(2, keepdims=True)
    return joined(saturation * colour + (1 - saturation) * luminance, alpha)


def threshold(image, level=128):
    return keeping_alpha(lambda plane: 1.0 * (plane >= level / 255), image)


def offsets_in(room, gravity):
    """Where gravity puts one rectangle in another that is larger by `room`, which is (x, y)."""
    return [
        0 if near in gravity else spare if far in gravity else math.trunc(spare / 2)
        for spare, near, far in zip(room, ("west", "north"), ("east", "south"))
    ]


def over(image, picture, gravity="center", shift=(0, 0), opacity=1):
    room = np.subtract(image.shape[1::-1], picture.shape[1::-1])
    left, top = np.add(offsets_in(room, gravity), shift)
    places = np.indices(image.shape[:2]) - np.reshape([top, left], (2, 1, 1))
    layer = by_planes(
        lambda plane: ndimage.map_coordinates(plane, places, order=0, mode="grid-constant"),
        joined(split(picture)[0], alpha_of(picture)),
    )
    colour, share = split(layer)
    opaque = joined(colour, None if image.shape[2] % 2 else np.ones_like(share))
    return mixed(image, opaque, share * opacity)


def overlay(image, source, width=None, units="pixels", x=0, y=0, **keys):
    picture = as_fractions(source)
    if width:
        pixels = width * image.shape[1] if units == "fraction" else width
        picture = resize(picture, width=max(1, int(pixels + 0.5))).clip(0, 1)
    return over(image, picture, shift=(x, y), **keys)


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


def contain(image, width, height, enlarge, linear, gravity="center", background="000000"):
    if background == "blur":
        cover = resize(image, width, height, "cover", linear=linear, gravity=gravity)
        backdrop = blur(cover.clip(0, 1), sigma=max(width, height) / 30, linear=linear)
    elif background == "transparent":
        backdrop = np.zeros((height, width, 2))
    else:
        backdrop = flat((height, width), background, opaque_alpha=image.shape[2] % 2 == 0)
    inside = resize(image, width, height, enlarge=enlarge, linear=linear)
    return over(backdrop, inside.clip(0, 1), gravity)


def resize(image, width=None, height=None, fit="inside", enlarge=True, linear=False, **keys):
    if fit == "contain":
        return contain(image, width, height, enlarge, linear, **keys)
    size = scaled_size(image.shape[1::-1], (width, height), fit, enlarge)

    def lanczos(plane):
        return np.asarray(Image.fromarray(np.float32(plane)).resize(size, Image.LANCZOS), float)

    result = premultiplied(lanczos, image, linear)
    if fit != "cover":
        return result
    width, height = min(width, size[0]), min(height, size[1])
    room = size[0] - width, size[1] - height
    return crop(result, width, height, *offsets_in(room, keys.get("gravity", "center")))


def crop(image, width, height, x=0, y=0):
    return image[y:, x:][:height, :width]


def catmull_rom(plane, x, y):
    """Hermite's cubic with central differences as its slopes, and the edge repeated."""
    spline = interpolate.CubicHermiteSpline(
        [0, 1], np.eye(4)[1:3], (np.eye(4, k=2) - np.eye(4))[:2] / 2
    )
    columns, rows = (np.floor(at).astype(int)[..., None] + np.arange(-1, 3) for at in (x, y))
    rows, columns = rows.clip(0, plane.shape[0] - 1), columns.clip(0, plane.shape[1] - 1)
    around = plane[rows[..., :, None], columns[..., None, :]]
    return np.einsum("...ji,...j,...i", around, spline(y % 1), spline(x % 1))


def turned(image, angle, crops, linear):
    sides, turn = np.array(image.shape[1::-1]), np.exp(1j * math.radians(angle % 360))
    room = sides * abs(turn.real) + sides[::-1] * abs(turn.imag)
    made = np.floor(sides * min(sides / room) + 1e-6) if crops else np.ceil(room - 1e-6)
    made = made.clip(1).astype(int)
    if angle % 90 == 0:
        image = np.rot90(image, -int(angle) // 90)
        return crop(image, *made, *(image.shape[1::-1] - made) // 2)
    y, x = np.indices(made[::-1])
    at = (x + 1j * y - (made - 1) @ (0.5, 0.5j)) / turn + (sides - 1) @ (0.5, 0.5j)
    result = premultiplied(lambda plane: catmull_rom(plane, at.real, at.imag), image, linear)
    if crops and image.shape[2] % 2:
        return result
    whole = np.ones(image.shape[:2])
    cover = ndimage.map_coordinates(whole, (at.imag, at.real), order=1, mode="grid-constant")
    return joined(split(result)[0], alpha_of(result) * cover[..., None])


def rotate(image, angle, background="transparent", linear=False, **keys):
    result = turned(image, angle, keys.get("crop"), linear).clip(0, 1)
    if background == "transparent" or result.shape[2] % 2:
        return result
    return over(flat(result.shape[:2], background, opaque_alpha=image.shape[2] % 2 == 0), result)


def redact(image, style="fill", **keys):
    """It takes and gives levels, as apply() does."""
    top = np.iinfo(image.dtype).max
    if style == "fill":
        result = apply(image, {"op": "fill", **keys})
    else:
        result = top * redact_by_means(image / top, top, style == "blur", **keys)
    return result if result.shape[2] % 2 else result * (np.rint(result[..., -1:]) > 0)


OPS = {
    "blur": blur,
    "convolve": convolve,
    "sharpen": sharpen,
    "edges": edges,
    "erode": erode,
    "dilate": dilate,
    "open": opening,
    "close": closing,
    "tophat": tophat,
    "blackhat": blackhat,
    "adjust": adjust,
    "threshold": threshold,
    "overlay": overlay,
    "rotate": rotate,
    "flip": lambda image, direction: np.flip(image, ("vertical", "horizontal").index(direction)),
    "redact": redact,
    "fill": fill,
    "pixelate": pixelate,
    "resize": resize,
    "crop": crop,
}


MORPHOLOGY = ["erode", "dilate", "open", "close", "tophat", "blackhat"]
SWEEPS = ["zoom", "spin"]
HIDING_OPS = ["fill", "pixelate"]
EXACT_OPS = [*MORPHOLOGY, "fill", "threshold", "crop", "rotate", "flip"]


def is_confined(step):
    return "regions" in step or "mask" in step


def apply(image, step):
    keys, source = dict(step), as_fractions(image)
    op, share = keys.pop("op"), np.ones((1, 1, 1))
    if op == "redact":
        return redact(image, **keys)
    opacity = keys.pop("opacity", 1) if op == "fill" else 1
    doubled = op in HIDING_OPS and not keys.pop("soft", False)
    if is_confined(step):
        where = {
            k: keys.pop(k) for k in ("regions", "units", "invert", "mask", "focus") if k in keys
        }
        if where.get("regions") == [] and not where.get("invert") and "mask" not in where:
            return image.astype(float)
        share = coverage(image.shape[:2], **where, doubled=doubled)
    weights = share
    if keys.pop("vary", False):
        keys["vary"] = share
        share = (share * keys.get("radius", 1e12)).clip(0, 1)
    if keys.pop("isolate", False):
        result = isolated_blur(source, weights, **keys).clip(0, 1)
    else:
        result = OPS[op](source, **keys).clip(0, 1)
    if is_confined(step) or op == "fill":
        result = mixed(source, result, share * opacity)
    return result * np.iinfo(image.dtype).max


def tolerance(step, depth):
    """The error that docs/filters.md allows a step, in levels."""
    op, kind = step["op"], step.get("type")
    if kind in SWEEPS:
        # The error grows with the finest detail, so this allows for noise and hard edges.
        # assert_matches() also bounds its mean, and test_warps.py holds smooth pictures close.
        return 2**depth * (0.4 if step.get("linear") else 0.2)
    blends = "opacity" in step or "background" in step or step.get("angle", 0) % 90
    if (
        (op in EXACT_OPS and not blends)
        or kind == "median"
        or (op, step.get("style", "fill")) == ("redact", "fill")
    ):
        return int(
            "mask" in step
            or any({"feather", "from"} & set(each) for each in step.get("regions", []))
        )
    if step.get("vary") and "sigma" in step:
        return 3 if depth == 8 else 3 * 257
    if depth == 8:
        levels = 2 if step.get("linear") or step.get("isolate") else 1
    else:
        has_gaussian = op == "sharpen" or ("sigma" in step and kind != "bilateral")
        has_gaussian |= step.get("background") == "blur"
        levels = 64 if has_gaussian or any(map(step.get, ("linear", "isolate", "vary"))) else 4
    gain = abs(divided_weights(**step)).sum() if op == "convolve" else 1
    return levels * max(1, gain / 16)


def assert_matches(got, source, step):
    """`got` must be the step's result on `source`, within its tolerance."""
    want = apply(source, step)
    assert (got.shape, got.dtype) == (want.shape, source.dtype), step
    error = abs(got - np.rint(want))
    allowed = tolerance(step, 8 * source.itemsize)
    if got.shape[2] % 2 == 0 and (allowed or is_confined(step)):
        error[..., :-1] *= want[..., -1:] / np.iinfo(source.dtype).max
    worst = np.unravel_index(error.argmax(), error.shape)
    assert error[worst] <= allowed, (
        f"{got[worst]} for {want[worst]:.2f} at {worst} of {source.shape} {source.dtype}: {step}"
    )
    if step.get("type") in SWEEPS:
        # On noise. A picture under 8 pixels wide is nearly all edge.
        mean = error.mean() * 255 / np.iinfo(source.dtype).max
        assert mean <= (5 if min(source.shape[:2]) >= 8 else 12), f"{source.shape}: {step}"
