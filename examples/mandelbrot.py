"""Draws mandelbrot.png with a CUDA kernel. Usage: mandelbrot.py [DEVICE]"""

import struct
import sys
import time
import zlib
from pathlib import Path

import numpy as np

import pumice

WIDTH, HEIGHT = 1280, 960


def png(pixels: np.ndarray) -> bytes:
    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


device = pumice.Device(sys.argv[1] if sys.argv[1:] else "cpu")
kernel = device.load(Path(__file__).with_suffix(".cu")).kernel("mandelbrot")
image = device.zeros((HEIGHT, WIDTH, 3), np.uint8)

for _ in range(2):  # the first launch also compiles
    start = time.perf_counter()
    kernel((WIDTH // 32, HEIGHT // 8), (32, 8), (image, WIDTH, HEIGHT, -2.3, 1.2, 3.2 / WIDTH))
    device.synchronize()
    milliseconds = 1000 * (time.perf_counter() - start)

Path("mandelbrot.png").write_bytes(png(image.numpy()))
print(f"Drew mandelbrot.png in {milliseconds:.1f} ms on {device.name} ({device.description})")
