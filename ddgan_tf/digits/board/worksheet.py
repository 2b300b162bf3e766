"""A printable worksheet, with its answer key on the pages after it."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ddgan_tf.digits.board.film import Board
from ddgan_tf.media.sheets import as_image

DPI = 300
# In pixels. The page is A4, and its margins leave room for US Letter too.
PAGE, MARGIN, HEADING = (2480, 3508), 230, 220
NUMERAL, GAP = 120, 110
SHRINKS = 1.0, 0.9, 0.8, 0.7, 0.6  # The first that fits one page is taken.


def worksheet(questions: Sequence[tuple[str, np.ndarray]], counters: bool, hide_answer: bool) -> bytes:
    """From canonical captions, each with the model's layers."""
    room, pictures = PAGE[0] - 2 * MARGIN, []
    for understood, hand in questions:
        # Each board is as large as gives its numerals the same height, unless its line would then not fit.
        scale = Board(understood, hand, 18, counters).scale
        board = Board(understood, hand, min(round(NUMERAL / scale), round(room / 1.6)), counters)
        question, answered = board.still(False), board.still(True)
        extent = as_image(np.maximum(question, answered)).getbbox()
        pictures.append([ImageOps.invert(as_image(still).crop(extent)) for still in (question, answered)])
    largest, depth = np.max([pair[0].size for pair in pictures], 0) + GAP, PAGE[1] - 2 * MARGIN - HEADING
    for shrink in SHRINKS:
        width, height = (shrink * largest).astype(int)
        columns, rows = max((room + GAP) // width, 1), depth // height
        if columns * rows >= len(pictures):
            break
    pictures = [[ImageOps.scale(picture, shrink) for picture in pair] for pair in pictures]
    rows = min(rows, -(-len(pictures) // columns))
    pitch = (room + GAP) // columns, min(depth // rows, 3 * height // 2)

    pages = []
    for stage, heading in enumerate(["Name: " + "_" * 28, "Answers"][: 2 - hide_answer]):
        for start in range(0, len(pictures), rows * columns):
            page = Image.new("L", PAGE, 255)
            ImageDraw.Draw(page).text((MARGIN, MARGIN), heading, 0, font_size=80)
            for place, pair in enumerate(pictures[start : start + rows * columns]):
                column, row = divmod(place, rows)
                page.paste(pair[stage], (MARGIN + column * pitch[0], MARGIN + HEADING + row * pitch[1]))
            pages.append(page.convert("1"))
    file = io.BytesIO()
    pages[0].save(file, "PDF", save_all=True, append_images=pages[1:], resolution=DPI)
    return file.getvalue()
