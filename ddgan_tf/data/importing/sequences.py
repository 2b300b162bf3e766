"""Which pictures of a folder are frames of one clip."""

import re
from collections import defaultdict
from pathlib import Path

from ddgan_tf.media.footage import natural_order


def find_sequences(pictures: list[Path]) -> dict[str, list[Path]]:
    """Each clip's frames, by what their names share. A folder's only clip has an empty name."""
    pictures = sorted(pictures, key=natural_order)
    groups: dict[str, list[Path]] = defaultdict(list)
    first_numbers: dict[str, int] = {}
    for picture in pictures:
        if match := re.fullmatch(r"(.*?)[ _.(-]*(\d+)(\D*)", picture.stem, re.DOTALL):
            name = match[1] + match[3].removeprefix(")")
            groups[name].append(picture)
            first_numbers.setdefault(name, int(match[2]))
    runs = {name: files for name, files in groups.items() if len(files) > 1}
    if not runs:
        return {"": pictures} if pictures else {}
    # Names that differ only in numbers may be times of day. They are separate clips if each counts from the start.
    is_one_pattern = len({re.sub(r"\d+", "", name) for name in runs}) == 1
    if len(runs) == 1 or (is_one_pattern and any(first_numbers[name] > 1 for name in runs)):
        pattern = re.sub(r"\d+", "", next(iter(runs)))
        return {"": [file for name, files in groups.items() if re.sub(r"\d+", "", name) == pattern for file in files]}
    return runs
