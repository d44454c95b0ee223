"""Alpha, linear light and mixing, for reference.py. Levels are float64, from 0 to 1."""

import numpy as np


def by_planes(function, planes):
    return np.dstack([function(planes[..., c]) for c in range(planes.shape[2])])


def split(image):
    """Colour, and alpha or None."""
    return (image, None) if image.shape[2] % 2 else (image[..., :-1], image[..., -1:])


def joined(colour, alpha):
    return colour if alpha is None else np.dstack([colour, alpha])


def as_fractions(image):
    return image / np.iinfo(image.dtype).max


def alpha_of(image):
    return np.ones_like(image[..., :1]) if image.shape[2] % 2 else image[..., -1:]


def to_light(level):
    return np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)


def from_light(light):
    light = light.clip(0, 1)
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def over_alpha(colour, alpha):
    return np.divide(colour, alpha, out=np.zeros_like(colour), where=alpha > 1e-11)


def premultiplied(function, image, linear=False, finish=lambda colour: colour, gain=1):
    colour, alpha = split(image)
    colour = gain * (to_light(colour) if linear else colour)
    colour = by_planes(function, colour if alpha is None else colour * alpha)
    if alpha is not None:
        alpha = by_planes(function, alpha)
        colour = over_alpha(colour, alpha)
    return joined(from_light(finish(colour)) if linear else finish(colour), alpha)


def keeping_alpha(function, image):
    colour, alpha = split(image)
    return joined(by_planes(function, colour), alpha)


def flat(size, colour, opaque_alpha=False):
    """An image of one colour, `rrggbb`, which is grey if that is."""
    levels = list(bytes.fromhex(colour.removeprefix("#")))
    levels = levels[:1] if len(set(levels)) == 1 else levels
    return np.ones((*size, 1)) * (levels + [255] * opaque_alpha) / 255


def fill(image, color="000000"):
    return flat(image.shape[:2], color, opaque_alpha=image.shape[2] % 2 == 0)


def mixed(source, filtered, share):
    """Both have alpha or neither does. If only one is grey, the result is not."""
    (old, old_alpha), (new, new_alpha) = split(source), split(filtered)
    if old_alpha is None:
        return old + share * (new - old)
    alpha = old_alpha + share * (new_alpha - old_alpha)
    return joined(over_alpha((1 - share) * old * old_alpha + share * new * new_alpha, alpha), alpha)
