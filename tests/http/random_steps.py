"""Draws images and valid steps at random. A mask or an overlay is an array in its step."""

import numpy as np
import reference
from client import random_image


def pick(rng, *options):
    return options[rng.integers(len(options))]


def whole(rng, low, high):
    """Both included, and small numbers more often than large."""
    return low + int((high - low + 2) ** rng.random()) - 1


def some_of(rng, **keys):
    return {key: value for key, value in keys.items() if rng.random() < 0.4}


def any_image(rng, longest=70):
    height, width = (pick(rng, whole(rng, 1, 5), *rng.integers(6, longest, 2)) for _ in "yx")
    return random_image(rng, height, width, rng.integers(1, 5), pick(rng, np.uint8, np.uint16))


def any_colour(rng):
    levels = pick(rng, rng.bytes(3), rng.bytes(1) * 3)
    return pick(rng, "", "#") + levels.hex()


def any_mask(rng, image):
    """Of the image's size or another, and at times opaque in spite of an alpha channel."""
    size = pick(rng, image.shape[:2], any_image(rng).shape[:2])
    mask = random_image(rng, *size, rng.integers(1, 5), pick(rng, np.uint8, np.uint16))
    if rng.random() < 0.3:
        mask[..., -1] = np.iinfo(mask.dtype).max
    mask[0, 0] |= 2  # So that it is no map of labels.
    return mask


def any_polygon(rng, centre):
    """It winds round `centre` once or twice, in either direction, and then crosses itself."""
    turns = pick(rng, 1, -1, 2, -2)
    count = 4 * abs(turns) + whole(rng, 0, 20)
    angles = 2 * np.pi * turns * (np.arange(count) + rng.uniform(0, 0.7, count)) / count
    corners = centre + rng.uniform(3, 25, (count, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return pick(rng, corners, corners.ravel()).tolist()


def any_region(rng, height, width):
    """It holds the pixel that it is drawn around."""
    centre, sides = rng.integers(0, (width, height)) + 0.5, rng.uniform(2, 30, 2)
    corner = centre - sides * rng.uniform(0.2, 0.8, 2)
    shape = some_of(rng, shape="ellipse")
    outline = pick(
        rng,
        dict(zip(("x", "y", "width", "height"), [*corner, *sides])) | shape,
        {"box": [*corner, *(corner + sides)]} | shape,
        {"points": any_polygon(rng, centre)},
    )
    return outline | some_of(rng, grow=rng.uniform(0, 6), feather=rng.uniform(0, 12))


def any_ramp(rng, height, width):
    """It ends at the centre of a pixel, and may be level along an axis."""
    end, angle = (
        rng.integers(0, (width, height)) + 0.5,
        pick(rng, 0, 90, 270, *rng.uniform(0, 360, 3)),
    )
    way = rng.uniform(2, 90) * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    return {"from": (end - way).round(6).tolist(), "to": end.tolist()}


def in_fractions(region, height, width):
    units = {"x": width, "y": height, "width": width, "height": height}
    scaled = {key: region[key] / unit for key, unit in units.items() if key in region}
    for key in {"box", "points", "from", "to"} & region.keys():
        pairs = np.reshape(region[key], (-1, 2)) / (width, height)
        scaled[key] = pairs.reshape(np.shape(region[key])).tolist()
    return region | scaled


def any_regions(rng, image, ramps=True):
    """No keys; or regions, a mask or both."""
    if rng.random() < 0.5:
        return {}
    size = image.shape[:2]
    regions = [any_region(rng, *size) for _ in range(whole(rng, 0, 6))]
    regions += [any_ramp(rng, *size) for _ in range(ramps * pick(rng, 0, 0, 1, 2))]
    fractions = {"regions": [in_fractions(each, *size) for each in regions], "units": "fraction"}
    listed, mask = pick(rng, {"regions": regions}, fractions), {"mask": any_mask(rng, image)}
    mask |= some_of(rng, focus=pick(rng, 0, 1, *rng.random(3)))
    return pick(rng, listed, listed, mask, listed | mask) | some_of(rng, invert=True)


def any_kernel(rng, height, width):
    low = pick(rng, 0, 0, -0.5, -1)
    x, y = rng.uniform(low, 1, width), rng.uniform(low, 1, height)
    dense = rng.uniform(low, 1, (height, width))
    sparse = dense * (rng.random(dense.shape) < 0.2)
    rows = pick(rng, dense, sparse, np.outer(y, x), np.outer(y, x).round(5))
    return pick(rng, rows.tolist(), rows.tolist(), {"x": x.tolist(), "y": y.tolist()})


def convolve_keys(rng, image):
    height, width = whole(rng, 1, 20), whole(rng, 1, 20)
    keys = {"kernel": any_kernel(rng, height, width)} | some_of(
        rng,
        divisor=rng.uniform(0.3, 1) * height * width * pick(rng, 1, 1, -1),
        offset=rng.uniform(-50, 200),
        absolute=True,
        flip=True,
        anchor=rng.integers(0, (width, height)).tolist(),
        alpha=pick(rng, "keep", "straight"),
        linear=True,
    )
    fits = height <= image.shape[0] and width <= image.shape[1]
    size = pick(rng, "same", "full", "valid" if fits else "same")
    return keys | {"size": size} | (any_regions(rng, image) if size == "same" else {})


def morphology_keys(rng, _image):
    element = rng.random((whole(rng, 1, 9), whole(rng, 1, 9))) < pick(rng, 0, 0.3, 0.8, 1)
    element[tuple(rng.integers(0, element.shape))] = True
    shaped = {"radius": whole(rng, 0, 9), "shape": pick(rng, "square", "disk", "cross")}
    return pick(rng, shaped, {"kernel": element.astype(int).tolist()})


def resize_keys(rng, _image):
    fit = pick(rng, "inside", "cover", "stretch")
    keys = {"width": whole(rng, 1, 90), "height": whole(rng, 1, 90)}
    if fit == "cover":
        keys |= some_of(rng, gravity=pick(rng, *reference.GRAVITIES))
    else:
        keys.pop(pick(rng, "width", "height", "neither"), None)
    return keys | {"fit": fit} | some_of(rng, enlarge=False)


def contain_keys(rng, _image):
    background = pick(
        rng, {}, *({"background": b} for b in ("blur", "transparent", any_colour(rng)))
    )
    keys = {
        "op": "resize",
        "fit": "contain",
        "width": whole(rng, 1, 250),
        "height": whole(rng, 1, 90),
    }
    return keys | background | some_of(rng, enlarge=False, gravity=pick(rng, *reference.GRAVITIES))


def overlay_keys(rng, _image):
    x, y = rng.integers(-12, 13, 2).tolist()
    width = pick(
        rng, {}, {"width": whole(rng, 1, 60)}, {"width": rng.random(), "units": "fraction"}
    )
    placing = some_of(rng, gravity=pick(rng, *reference.GRAVITIES), x=x, y=y, opacity=rng.random())
    return {"source": any_image(rng, 40)} | width | placing


def adjust_keys(rng, _image):
    factors = [pick(rng, 0, rng.uniform(0, 10), *rng.uniform(0.3, 2, 4)) for _ in range(3)]
    return some_of(rng, **dict(zip(("brightness", "contrast", "saturation"), factors)))


def threshold_keys(rng, _image):
    return pick(rng, {}, {"level": rng.uniform(0, 255)}, {"level": pick(rng, 0, 1, 77, 255)})


def crop_keys(rng, image):
    y, x = rng.integers(0, image.shape[:2]).tolist()
    height, width = rng.integers(1, (image.shape[0] - y + 1, image.shape[1] - x + 1)).tolist()
    return {"x": x, "y": y, "width": width, "height": height}


def one_or_two(rng, draw):
    return pick(rng, draw(), [draw(), draw()], [draw(), 0], [0, draw()])


def sharpen_keys(rng, _image):
    sigma = 0.3 * 300 ** rng.random()
    return some_of(rng, sigma=sigma, amount=rng.uniform(0, 10), threshold=rng.uniform(0, 20))


def bilateral_keys(rng, _image):
    return {"sigma": rng.uniform(0.5, 3)} | some_of(rng, range=rng.uniform(1, 255))


def disk_keys(rng, _image):
    blades = {"blades": whole(rng, 3, 12)} | some_of(rng, angle=rng.normal(0, 300))
    lights = some_of(rng, highlights=rng.uniform(0, 10))
    return {"radius": whole(rng, 0, 16)} | pick(rng, {}, blades) | lights


def centred(rng, **keys):
    return keys | some_of(rng, center=[pick(rng, 0, 1, *rng.random(4)) for _ in "xy"])


def zoom_keys(rng, _image):
    return centred(rng, amount=pick(rng, 0, 1, *rng.random(5) ** 2))


def spin_keys(rng, _image):
    return centred(rng, angle=360 * pick(rng, 0, 1, *rng.random(9) ** 4))


def rotate_keys(rng, _image):
    angle = pick(rng, 90 * int(rng.integers(-5, 6)), rng.normal(0, 3), rng.normal(0, 300))
    background = pick(rng, "transparent", any_colour(rng))
    return {"angle": angle} | some_of(rng, crop=True, background=background)


def fill_keys(rng, _image):
    opacity = pick(rng, 0, *rng.random(3))
    return pick(rng, {}, *[{"color": any_colour(rng)}] * 3) | some_of(rng, opacity=opacity)


def redact_keys(rng, image):
    regions = [any_region(rng, *image.shape[:2]) for _ in range(whole(rng, 1, 12))]
    style = pick(rng, "fill", "pixelate", "blur")
    if style != "fill":
        return {"style": style, "regions": regions}
    where = any_regions(rng, image, ramps=False)
    return (where or {"regions": regions}) | some_of(rng, color=any_colour(rng))


# Each op or blur type: how to draw its own keys, and which shared ones it takes.
ALL_SHARED = "border linear regions isolate"
KINDS = {
    "gaussian": (lambda r, _: {"sigma": one_or_two(r, lambda: 2000 ** r.random() / 2)}, ALL_SHARED),
    "box": (lambda r, _: {"radius": one_or_two(r, lambda: whole(r, 0, 1000))}, ALL_SHARED),
    "disk": (disk_keys, ALL_SHARED),
    "motion": (lambda r, _: {"length": r.uniform(1, 30), "angle": r.normal(0, 300)}, ALL_SHARED),
    "zoom": (zoom_keys, "linear regions isolate"),
    "spin": (spin_keys, ALL_SHARED),
    "median": (lambda r, _: {"radius": whole(r, 0, 7)}, "border regions"),
    "bilateral": (bilateral_keys, "border regions"),
    "convolve": (convolve_keys, "border"),
    "sharpen": (sharpen_keys, "border regions"),
    "edges": (lambda r, _: {}, "border regions"),
    **dict.fromkeys(reference.MORPHOLOGY, (morphology_keys, "border regions")),
    "redact": (redact_keys, ""),
    "pixelate": (lambda r, _: {"block": whole(r, 1, 100)}, "linear regions"),
    "resize": (resize_keys, "linear"),
    "contain": (contain_keys, "linear"),
    "crop": (crop_keys, ""),
    "fill": (fill_keys, "regions"),
    "adjust": (adjust_keys, "regions"),
    "threshold": (threshold_keys, "regions"),
    "overlay": (overlay_keys, ""),
    "rotate": (rotate_keys, "linear"),
    "flip": (lambda r, _: {"direction": pick(r, "horizontal", "vertical")}, ""),
}


def any_step(rng, kind, image):
    own_keys, shared = KINDS[kind]
    step = own_keys(rng, image)
    if "op" not in step:
        step |= {"op": kind} if kind in reference.OPS else {"op": "blur", "type": kind}
    if "border" in shared:
        step["border"] = pick(rng, *reference.BORDERS)
    if "linear" in shared:
        step |= some_of(rng, linear=True)
    if "regions" in shared:
        step |= any_regions(rng, image)
    if "isolate" in shared and reference.is_confined(step) and rng.random() < 0.6:
        step["isolate"] = True
    if kind in {"gaussian", "disk"} and reference.is_confined(step) and rng.random() < 0.5:
        step["vary"] = True
    if kind in reference.HIDING_OPS and "mask" in step:
        step |= some_of(rng, soft=True)
    return step
