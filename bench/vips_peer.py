"""The system's libvips, in process on one thread. Unlike sharp's, it reads HEIC and JPEG XL."""

import ctypes
import os
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p
from functools import cache


@cache
def _library() -> ctypes.CDLL:
    os.environ.update(VIPS_CONCURRENCY="1", VIPS_WARNING="0")
    vips = ctypes.CDLL("libvips.so.42")
    vips.vips_image_new_from_buffer.restype = c_void_p
    vips.vips_error_buffer.restype = vips.vips_version_string.restype = c_char_p
    vips.vips_init(b"bench")
    vips.vips_cache_set_max(0)
    return vips


def version() -> str:
    return str(_library().vips_version_string().decode())


def run(file: bytes, target: str, sigma: float = 0, options: str = "") -> bytes:
    """`target` is an extension with the saver's options, and `options` are the loader's."""
    vips, blurred, data, size = _library(), c_void_p(), c_void_p(), c_size_t()
    source = c_void_p(
        vips.vips_image_new_from_buffer(file, c_size_t(len(file)), options.encode(), None)
    )
    if (
        not source
        or vips.vips_gaussblur(source, byref(blurred), c_double(sigma), None)
        or vips.vips_image_write_to_buffer(blurred, target.encode(), byref(data), byref(size), None)
    ):
        raise RuntimeError(f"libvips: {vips.vips_error_buffer().decode()}")
    result = ctypes.string_at(data, size.value)
    vips.g_free(data)
    vips.g_object_unref(blurred)
    vips.g_object_unref(source)
    return result
