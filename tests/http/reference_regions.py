"""What regions and masks cover, and what redaction leaves of them, for reference.py."""

import math

import numpy as np
from reference_pixels import alpha_of, as_fractions, fill, mixed, premultiplied, split
from scipy import interpolate, ndimage


def distance_to_polygon(centres, corners):
    """Points are complex. Seen from inside, the sides' angles add up to whole turns."""
    turned, nearest = 0, np.inf
    for start, end in zip(corners, np.roll(corners, -1)):
        turned += np.angle((end - centres) * np.conj(start - centres))
        along = ((centres - start) / ((end - start) or 1)).real.clip(0, 1)
        nearest = np.minimum(nearest, abs(start + along * (end - start) - centres))
    return np.where((abs(turned) > math.pi) | (nearest < 1e-9), 0, nearest)


def distance_to_region(size, region, unit):
    """`size` and `unit` are (y, x)."""
    centres = np.moveaxis(np.indices(size), 0, 2) + 0.5
    if "points" in region:
        corners = np.reshape(region["points"], (-1, 2))[:, ::-1] * unit
        return distance_to_polygon(centres @ (1j, 1), corners @ (1j, 1))
    if "box" in region:
        left, top, right, bottom = region["box"]
        region = region | {"x": left, "y": top, "width": right - left, "height": bottom - top}
    half = np.array([region["height"], region["width"]]) * unit / 2
    away = abs(centres - (np.array([region["y"], region["x"]]) * unit + half))
    if region.get("shape") == "ellipse":
        return (np.linalg.norm(away / half, axis=2) - 1) * half.min()
    return np.linalg.norm((away - half).clip(0), axis=2)


def mask_coverage(size, mask):
    mask = as_fractions(mask)
    plane = alpha_of(mask) if alpha_of(mask).min() < 0.5 else split(mask)[0]
    scales = np.divide(size, mask.shape[:2])
    return ndimage.zoom(plane.max(2), scales, order=1, mode="nearest", grid_mode=True)


def ramp_coverage(size, ramp, unit):
    start, end = (np.flip(ramp[key]) * unit for key in ("from", "to"))
    centres = np.moveaxis(np.indices(size), 0, 2) + 0.5
    return ((centres - start) @ (end - start) / ((end - start) @ (end - start))).clip(0, 1)


def coverage(size, regions=(), units="pixels", invert=False, mask=None, doubled=False, focus=0):
    """`size` is (height, width). The result has one channel."""
    unit = np.array(size) if units == "fraction" else 1
    covered = np.zeros(size) if mask is None else mask_coverage(size, mask)
    covered = (abs(covered - focus) / max(focus, 1 - focus)).round(12)
    if doubled and mask is not None:
        covered = 1 - (2 * (1 - covered)).clip(0, 1) if invert else (2 * covered).clip(0, 1)
    for region in regions:
        if "from" in region:
            covered = np.maximum(covered, ramp_coverage(size, region, unit))
            continue
        distance = distance_to_region(size, region, unit) - region.get("grow", 0)
        covered = np.maximum(
            covered, np.interp(distance, [0, region.get("feather") or 1e-300], [1, 0])
        )
    return np.atleast_3d(1 - covered if invert else covered)


def region_box(size, region, unit):
    """Left, top, right and bottom of the pixels whose centres its grown bounding box holds."""
    unit, grow = np.flip(unit), region.get("grow", 0)
    if "x" in region:
        corners = np.cumsum([[region["x"], region["y"]], [region["width"], region["height"]]], 0)
    else:
        corners = np.reshape(region.get("box") or region["points"], (-1, 2))
    low, high = corners.min(0) * unit, corners.max(0) * unit
    if region.get("shape") == "ellipse":
        grow = grow * (high - low) / min(high - low)
    first, end = np.ceil(low - grow - 0.501), np.floor(high + grow + 0.501)
    return tuple(np.clip([first, end], 0, size[::-1]).astype(int).ravel().tolist())


def area(box):
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shown_boxes(boxes):
    """Those whose means are shown, in order of precedence, and which of them each box shows."""
    shown, choices = [], {}
    for box in sorted(boxes, key=area, reverse=True):
        shared = [area([*np.maximum(box, b)[:2], *np.minimum(box, b)[2:]]) for b in shown]
        choices[box] = next((i for i, s in enumerate(shared) if s > area(box) / 2), len(shown))
        shown += [box] * (choices[box] == len(shown))
    return shown, [choices[box] for box in boxes]


def quarters(places, side):
    return ((places + 0.5) * 4 // side).clip(0, 3).astype(int)


def pooled(quarter, side, other_side):
    """The first of the quarters that share a mean with this one."""
    least = 4 if other_side == 1 else 2
    count = 1 if side >= 4 * least else 2 if side >= 2 * least else 4
    return quarter // count * count


def cell_labels(box, rows=None, columns=None):
    """Which mean each of the box's pixels counts toward; or each of these quarters shows."""
    width, height = box[2] - box[0], box[3] - box[1]
    rows = quarters(np.arange(height), height) if rows is None else rows
    columns = quarters(np.arange(width), width) if columns is None else columns
    return np.add.outer(4 * pooled(rows, height, width), pooled(columns, width, height))


def cell_weights(length, first, end, smooth):
    """For each pixel of an axis, how much it shows of each of the box's four cells."""
    places = np.arange(length) - first
    if not smooth:
        return np.eye(4)[quarters(places, end - first)]
    spline = interpolate.BSpline(np.arange(-3, 8), np.eye(4)[[0, 0, 0, 1, 2, 3, 3, 3]], 2)
    return spline(((places + 0.5) * 4 / (end - first)).clip(0, 4))


def mosaic(image, box, smooth, top):
    """The box's means, rounded to levels up to `top`, spread over the whole image."""
    labels, cells = cell_labels(box), cell_labels(box, np.arange(4), np.arange(4))
    part = image[box[1] : box[3], box[0] : box[2]]
    means = premultiplied(lambda plane: ndimage.mean(plane, labels, cells), part)
    means = np.floor(means * top + 0.5 + 1e-9) / top
    across, down = (cell_weights(image.shape[1 - i], box[i], box[i + 2], smooth) for i in (0, 1))
    return premultiplied(lambda plane: down @ plane @ across.T, means)


def redact_by_means(image, top, smooth, regions, units="pixels"):
    size = image.shape[:2]
    boxes = [region_box(size, r, np.array(size) if units == "fraction" else 1) for r in regions]
    tiny = [region for region, box in zip(regions, boxes) if area(box) < 4]
    rest = [(region, box) for region, box in zip(regions, boxes) if area(box) >= 4]
    image = mixed(image, fill(image), coverage(size, tiny, units) == 1)
    shown, choices = shown_boxes([box for _, box in rest])
    painted, covered = image, np.zeros((*size, 1))
    for index, box in enumerate(shown):
        own = coverage(size, [r for (r, _), c in zip(rest, choices) if c == index], units)
        painted = np.where(own > covered, mosaic(image, box, smooth, top), painted)
        covered = np.maximum(own, covered)
    image = mixed(image, painted, covered)
    return mixed(image, fill(image), coverage(size, tiny, units))
