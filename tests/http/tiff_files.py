"""TIFF and PSD files, built from their specifications."""

import struct
import zlib

import numpy as np

WHITE_IS_ZERO, GREY, RGB, PALETTE, CMYK, YCBCR = 0, 1, 2, 3, 5, 6
SUBFILE, ORIENTATION, COLOUR_MAP, EXTRA_SAMPLES, SAMPLE_FORMAT, PROFILE = (
    254,
    274,
    320,
    338,
    339,
    34675,
)


def pack_rows(block, bits, order):
    rows = block.reshape(len(block), -1)
    if bits in {8, 16, 32}:
        return rows.astype(f"{order}u{bits // 8}").tobytes()
    spread = (rows[..., None].astype(int) >> np.arange(bits)[::-1] & 1).astype(np.uint8)
    return np.packbits(spread.reshape(len(rows), -1), axis=1).tobytes()


def cut_blocks(image, planar, tile, strip_rows):
    height, width, _ = image.shape
    for plane in np.dsplit(image, image.shape[2]) if planar else [image]:
        if not tile:
            yield from (plane[y : y + strip_rows] for y in range(0, height, strip_rows))
            continue
        padded = np.pad(plane, ((0, -height % tile), (0, -width % tile), (0, 0)))
        for y in range(0, height, tile):
            yield from (padded[y : y + tile, x : x + tile] for x in range(0, width, tile))


def tiff(image, photometric, bits=8, tags=None, *, order="<", big=False, **storage):
    """Its directory comes before its pixels. A tag's value is bytes, or a list of whole numbers.

    `storage` may have planar, deflate, tile (a side), strip_rows, and ready-coded blocks.
    """
    height, width, samples = image.shape
    tile, strip_rows = storage.get("tile"), storage.get("strip_rows", 7)
    planar, deflate = storage.get("planar", False), storage.get("deflate", False)
    blocks = [pack_rows(b, bits, order) for b in cut_blocks(image, planar, tile, strip_rows)]
    blocks = [zlib.compress(block) if deflate else block for block in blocks]
    blocks = storage.get("blocks", blocks)
    sizes = [len(block) for block in blocks]
    word = "Q" if big else "I"
    word_bytes = struct.calcsize(word)

    def head(start):
        offsets = [start + sum(sizes[:index]) for index in range(len(sizes))]
        fields = {256: [width], 257: [height], 258: [bits] * samples, 259: [8 if deflate else 1]}
        fields |= {262: [photometric], 277: [samples], 284: [1 + planar]}
        if tile:
            fields |= {322: [tile], 323: [tile], 324: offsets, 325: sizes}
        else:
            fields |= {273: offsets, 278: [strip_rows], 279: sizes}
        fields |= tags or {}
        out = b"II" if order == "<" else b"MM"
        if big:
            out += struct.pack(f"{order}3H2Q", 43, 8, 0, 16, len(fields))
        else:
            out += struct.pack(f"{order}HIH", 42, 8, len(fields))
        heap, heap_at = b"", len(out) + len(fields) * (4 + 2 * word_bytes) + word_bytes
        for tag, values in sorted(fields.items()):
            is_long = tag in {254, 256, 257, 273, 278, 279, 322, 323, 324, 325, 330, 513, 514}
            kind, code = (
                (7, "B") if isinstance(values, bytes) else (4, "I") if is_long else (3, "H")
            )
            data = struct.pack(f"{order}{len(values)}{code}", *values)
            if len(data) > word_bytes:
                data, heap = struct.pack(order + word, heap_at + len(heap)), heap + data
            out += struct.pack(f"{order}HH{word}{word_bytes}s", tag, kind, len(values), data)
        return out + bytes(word_bytes) + heap

    return head(len(head(0))) + b"".join(blocks)


def pack_bits(row):
    """Runs where eight bytes are equal, and literals elsewhere."""
    pieces = [row[at : at + 8] for at in range(0, len(row), 8)]
    return b"".join(
        bytes([257 - len(piece), piece[0]])
        if len(piece) > 1 and len(set(piece)) == 1
        else bytes([len(piece) - 1]) + piece
        for piece in pieces
    )


def psd(image, mode, packed=False, layer_count=0, resources=None):
    """A negative count of layers says that the first extra plane is transparency."""

    def section(data):
        return struct.pack(">I", len(data)) + data

    height, width, planes = image.shape
    stored = image.astype(image.dtype.newbyteorder(">")).transpose(2, 0, 1).reshape(-1, width)
    rows = [pack_bits(row.tobytes()) if packed else row.tobytes() for row in stored]
    table = struct.pack(f">{len(rows)}H", *map(len, rows)) if packed else b""
    listed = [
        b"8BIM" + struct.pack(">H2x", number) + section(data) + bytes(len(data) % 2)
        for number, data in (resources or {}).items()
    ]
    return b"".join([
        struct.pack(">4sH6xHIIHH", b"8BPS", 1, planes, height, width, 8 * image.itemsize, mode),
        section(b""),
        section(b"".join(listed)),
        section(section(struct.pack(">h", layer_count)) if layer_count else b""),
        struct.pack(">H", packed),
        table,
        *rows,
    ])  # fmt: skip
