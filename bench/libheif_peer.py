"""The system's libheif, in process. libvips and Pillow's plug-in decode with it too."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint8, c_void_p
from functools import cache

import cv2
import numpy as np
from tasks import QUALITY

RGB, INTERLEAVED_RGB, INTERLEAVED_CHANNEL = 1, 10, 10


class Outcome(ctypes.Structure):
    _fields_ = (("code", c_int), ("subcode", c_int), ("message", c_char_p))


@cache
def _library() -> ctypes.CDLL:
    heif = ctypes.CDLL("libheif.so.1")
    heif.heif_context_alloc.restype = c_void_p
    heif.heif_get_version.restype = c_char_p
    heif.heif_image_get_plane_readonly.restype = POINTER(c_uint8)
    return heif


def _call(name: str, *arguments: object) -> None:
    function = getattr(_library(), name)
    function.restype = Outcome
    if (outcome := function(*arguments)).code:
        raise RuntimeError(f"libheif: {outcome.message.decode()}")


def version() -> str:
    return str(_library().heif_get_version().decode())


def to_jpeg(file: bytes, width: int, threads: int) -> bytes:
    """OpenCV resizes and encodes. `threads` share the tiles; 0 leaves them to the caller's."""
    heif, handle, image, stride = _library(), c_void_p(), c_void_p(), c_int()
    context = c_void_p(heif.heif_context_alloc())
    heif.heif_context_set_max_decoding_threads(context, threads)
    _call("heif_context_read_from_memory_without_copy", context, file, c_size_t(len(file)), None)
    _call("heif_context_get_primary_image_handle", context, byref(handle))
    _call("heif_decode_image", handle, byref(image), RGB, INTERLEAVED_RGB, None)
    columns = heif.heif_image_get_width(image, INTERLEAVED_CHANNEL)
    rows = heif.heif_image_get_height(image, INTERLEAVED_CHANNEL)
    start = heif.heif_image_get_plane_readonly(image, INTERLEAVED_CHANNEL, byref(stride))
    pixels = np.ctypeslib.as_array(start, (rows, stride.value))[:, : 3 * columns]
    size = (width, round(rows * width / columns))
    small = cv2.resize(pixels.reshape(rows, columns, 3), size, interpolation=cv2.INTER_AREA)
    heif.heif_image_release(image)
    heif.heif_image_handle_release(handle)
    heif.heif_context_free(context)
    options = [cv2.IMWRITE_JPEG_QUALITY, QUALITY]
    return bytes(cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), options)[1])
