"""Small picture files, including kinds that Pillow cannot write."""

import gzip
import struct
import zlib

import numpy as np
from PIL import Image


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **options)
    return path


def noise(seed, shape=(6, 6), top=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(0, top, shape).astype(dtype)


def class_folders(root, names, each=4, **options):
    for name in names:
        for number in range(each):
            seed = zlib.crc32(f"{root.name}/{name}/{number}".encode())
            save(root / name / f"{number}.png", noise(seed, **options))
    return root


def save_deep_png(path, pixels):
    """16 bits for each of two, three or four channels."""
    height, width, channels = pixels.shape

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return path


def save_deep_tiff(path, pixels, order, packed):
    """16-bit RGB in either byte order, deflated or not."""
    height, width, _ = pixels.shape
    data = pixels.astype(f"{order}u2").tobytes()
    data = zlib.compress(data) if packed else data
    tags = {256: width, 257: height, 258: 16, 259: 8 if packed else 1, 262: 2, 273: 8, 277: 3}
    tags |= {278: height, 279: len(data)}
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, n, 0) for tag, n in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(data))
    path.write_bytes(start + data + struct.pack(f"{order}H", len(tags)) + entries + bytes(4))
    return path


def write_idx(path, array, code=0x08):
    data = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_pair(folder, start, rows, ending="-idx{}-ubyte.gz"):
    x, y = noise(rows, (rows, 6, 5)), (np.arange(rows) % 3 * 5).astype(np.uint8)
    write_idx(folder / f"{start}-labels{ending.format(1)}", y)
    return write_idx(folder / f"{start}-images{ending.format(3)}", x), x, y
