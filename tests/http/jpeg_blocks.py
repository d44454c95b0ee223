"""Sequential JPEGs to and from their coefficients, by the standard alone and with no library."""

import re
import struct
from dataclasses import dataclass

import numpy as np
from image_files import jpeg_parts, jpeg_segment

SOF0, SOF1, DHT, SOS, DQT, DRI = 0xC0, 0xC1, 0xC4, 0xDA, 0xDB, 0xDD
END_OF_BLOCK, SIXTEEN_ZEROS = 0x00, 0xF0
# The writer's one Huffman table gives each of these a code of 8 bits.
SYMBOLS = [END_OF_BLOCK, SIXTEEN_ZEROS] + [r * 16 + s for r in range(16) for s in range(1, 15)]
CODES = {symbol: f"{index:08b}" for index, symbol in enumerate(SYMBOLS)}


@dataclass
class Blocks:
    width: int
    height: int
    sampling: list  # (columns, rows) for each component.
    quantisers: list  # Likewise, in zigzag order.
    planes: list = None  # Likewise, arrays of block rows x block columns x 64, in whole MCUs.

    @property
    def mcu_size(self):
        """In pixels: (width, height)."""
        return tuple(8 * max(sides) for sides in zip(*self.sampling))

    @property
    def mcus(self):
        """(rows, columns)"""
        return -(-self.height // self.mcu_size[1]), -(-self.width // self.mcu_size[0])

    def allocate(self):
        rows, columns = self.mcus
        self.planes = [np.zeros((rows * v, columns * h, 64), int) for h, v in self.sampling]
        return self

    def of_mcus(self, chosen, c):
        """From a flag for each MCU to one for each block of a component."""
        return np.kron(chosen, np.ones(self.sampling[c][::-1], bool))

    def inside(self, c):
        """For each block of a component, whether it holds any of the picture."""
        (h, v), (y, x) = self.sampling[c], np.indices(self.planes[c].shape[:2])
        return (x * self.mcu_size[0] < self.width * h) & (y * self.mcu_size[1] < self.height * v)

    def by_mcu(self, pixels, combine):
        """np.any or np.all of a flag for each pixel, over each MCU."""
        (rows, columns), (width, height) = self.mcus, self.mcu_size
        spare = (0, rows * height - self.height), (0, columns * width - self.width)
        padded = np.pad(pixels, spare, "edge").reshape(rows, height, columns, width)
        return combine(padded, axis=(1, 3))

    def in_scan_order(self):
        """For each MCU, a list of (component, block)."""
        for row, column in np.ndindex(self.mcus):
            yield [
                (c, self.planes[c][row * v + y, column * h + x])
                for c, (h, v) in enumerate(self.sampling)
                for y, x in np.ndindex(v, h)
            ]


def random_blocks(rng, width, height, sampling):
    """Mild texture, which also fills the blocks that lie outside the picture."""
    quantisers = [rng.integers(2, 12, 64).tolist() for _ in sampling]
    blocks = Blocks(width, height, sampling, quantisers).allocate()
    for plane in blocks.planes:
        plane[...] = rng.integers(-4, 5, plane.shape) * (rng.random(plane.shape) < 0.08)
        plane[..., 0] = rng.integers(-30, 31, plane.shape[:2])
    return blocks


def _coded(run, value):
    size = abs(value).bit_length()
    extra = f"{value if value > 0 else value + (1 << size) - 1:0{size}b}" if size else ""
    return CODES[run * 16 + size] + extra


def _interval(mcus):
    bits, last = [], [0, 0, 0]
    for c, block in (pair for mcu in mcus for pair in mcu):
        bits.append(_coded(0, int(block[0] - last[c])))
        last[c], at = block[0], 0
        for k in np.flatnonzero(block[1:]) + 1:
            sixteens, run = divmod(k - at - 1, 16)
            bits.append(CODES[SIXTEEN_ZEROS] * sixteens + _coded(run, int(block[k])))
            at = k
        bits.append(CODES[END_OF_BLOCK] * int(at < 63))
    text = "".join(bits)
    text += "1" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8, "big").replace(b"\xff", b"\xff\0")


def write_blocks(blocks, segments=b"", restart=0):
    """`segments` go after SOI. `restart` is an interval in MCUs."""
    count, head = len(blocks.sampling), [b"\xff\xd8", segments]
    for c, steps in enumerate(blocks.quantisers):
        wide = max(steps) > 255
        table = struct.pack(">B64H" if wide else "65B", 16 * wide + c, *steps)
        head.append(jpeg_segment(DQT, table))
    frame = struct.pack(">BHHB", 8, blocks.height, blocks.width, count)
    frame += b"".join(bytes([c + 1, 16 * h + v, c]) for c, (h, v) in enumerate(blocks.sampling))
    head.append(jpeg_segment(SOF1, frame))
    dc_symbols = [END_OF_BLOCK, 15, *range(1, 15)]  # In the places that they have in SYMBOLS.
    for kind, symbols in enumerate([dc_symbols, SYMBOLS]):
        counts = [len(symbols) * (length == 8) for length in range(1, 17)]
        head.append(jpeg_segment(DHT, bytes([16 * kind, *counts, *symbols])))
    head.append(jpeg_segment(DRI, struct.pack(">H", restart)))
    components = [byte for c in range(count) for byte in (c + 1, 0)]
    head.append(jpeg_segment(SOS, bytes([count, *components, 0, 63, 0])))
    mcus = list(blocks.in_scan_order())
    step = restart or len(mcus)
    for number, start in enumerate(range(0, len(mcus), step)):
        marker = 0xD0 + number % 8 if start + step < len(mcus) else 0xD9
        head += [_interval(mcus[start : start + step]), bytes([0xFF, marker])]
    return b"".join(head)


def _huffman_table(payload):
    """Each symbol by its code."""
    table, code, symbols = {}, 0, iter(payload[17:])
    for length, count in enumerate(payload[1:17], 1):
        table |= {f"{code + i:0{length}b}": next(symbols) for i in range(count)}
        code = 2 * (code + count)
    return table


class _Bits:
    def __init__(self, data):
        assert not re.search(b"\xff[^\0]", data), "the scan holds a marker"
        self.text, self.at = "".join(f"{b:08b}" for b in data.replace(b"\xff\0", b"\xff")), 0

    def take(self, table):
        """A symbol, and the value that follows it."""
        ends = range(self.at + 1, self.at + 17)
        end = next(end for end in ends if self.text[self.at : end] in table)
        symbol = table[self.text[self.at : end]]
        self.at = end + symbol % 16
        extra = self.text[end : self.at]
        return symbol, int("0" + extra, 2) - extra.startswith("0") * ((1 << len(extra)) - 1)


def read_blocks(data):
    """Of a file with one table to a segment, one scan, no restarts and nothing to spare."""
    *segments, scan = jpeg_parts(data)
    quantisers, huffman = {}, {}
    for marker, payload in ((segment[1], segment[4:]) for segment in segments):
        if marker == DQT:
            form = ">64H" if payload[0] >> 4 else "64B"
            quantisers[payload[0] & 15] = list(struct.unpack(form, payload[1:]))
        elif marker == DHT:
            huffman[payload[0]] = _huffman_table(payload)
        elif marker in {SOF0, SOF1}:
            frame = payload
    height, width = struct.unpack(">HH", frame[1:5])
    sampling = [divmod(byte, 16) for byte in frame[7::3]]
    blocks = Blocks(width, height, sampling, [quantisers[n] for n in frame[8::3]]).allocate()
    assert scan.endswith(b"\xff\xd9")
    bits, last = _Bits(scan[2 + scan[3] : -2]), [0, 0, 0]
    for c, block in (pair for mcu in blocks.in_scan_order() for pair in mcu):
        dc_number, ac_number = divmod(scan[6 + 2 * c], 16)
        block[0] = last[c] = last[c] + bits.take(huffman[dc_number])[1]
        k = 0
        while k < 63 and (taken := bits.take(huffman[16 + ac_number]))[0] != END_OF_BLOCK:
            k += taken[0] // 16 + 1
            block[k] = taken[1]
    assert re.fullmatch("1{0,7}", bits.text[bits.at :])
    return blocks
