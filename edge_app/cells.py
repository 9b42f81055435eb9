"""Lays a picture out for the ROI net's INT8 twin, whose first layer is then one matrix product."""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
CELL_PX, WINDOW_ROWS, ROW_BYTES = 4, 6, 8
"""A cell sees its own pixels and one more on each side. Each row of that is copied as one 8-byte word."""
CELL_BYTES = (WINDOW_ROWS + 1) * ROW_BYTES
"""The luma window's rows, and then the cell's 2 by 2 pixels of U and of V."""
MID_LUMA, MID_CHROMA = 110, 128


@njit(cache=True)
def _gather(luma_words: NDArray[np.uint32], chroma_pairs: NDArray[np.uint16], cells: NDArray[np.uint64]) -> None:
    for row in range(cells.shape[0]):
        for line in range(WINDOW_ROWS):
            words, target = luma_words[CELL_PX * row + line], cells[row, :, line]
            for column in range(cells.shape[1]):
                target[column] = np.uint64(words[column]) | np.uint64(words[column + 1]) << np.uint64(32)
        u, v, target = chroma_pairs[0, 2 * row :], chroma_pairs[1, 2 * row :], cells[row, :, WINDOW_ROWS]
        for column in range(cells.shape[1]):
            u_pixels = np.uint64(u[0, column]) | np.uint64(u[1, column]) << np.uint64(16)
            v_pixels = np.uint64(v[0, column]) | np.uint64(v[1, column]) << np.uint64(16)
            target[column] = u_pixels | v_pixels << np.uint64(32)


def as_cells(luma: Bytes, chroma: Bytes) -> Bytes:
    """From the net's two inputs, to [pictures, rows, columns, `CELL_BYTES`]."""
    count, _, height, width = luma.shape
    cells = np.empty((count, height // CELL_PX, width // CELL_PX, CELL_BYTES), np.uint8)
    padded = np.full((height + 2, width + CELL_PX), MID_LUMA, np.uint8)
    for index in range(count):
        padded[1:-1, 1 : width + 1] = luma[index, 0]
        pairs = np.ascontiguousarray(chroma[index]).view(np.uint16)
        _gather(padded.view(np.uint32), pairs, cells[index].view(np.uint64))
    return cells
