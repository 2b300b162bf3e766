import configparser
import csv
import io
import json
import random
import struct
import subprocess

import h5py
import numpy as np
import pytest
from helpers import gif_frames, sliding_square
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image

from ddgan_tf.data.importing.caption_sheet import read_sheet
from ddgan_tf.data.importing.folder import open_file
from ddgan_tf.data.importing.sync_draw import WORDS
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import WHOLE, ClipFormat, Span, choose_frames, cut_clips
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.pictures import open_animation
from ddgan_tf.text.lists import from_cell, read_caption_list, to_cell


def ffmpeg(*argv, data=None):
    subprocess.run([get_ffmpeg_exe(), "-v", "error", *map(str, argv)], input=data, check=True)


def write_video(path, clip, *options):
    ffmpeg(
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        f"{clip.shape[2]}x{clip.shape[1]}",
        "-r",
        10,
        "-i",
        "-",
        *options,
        path,
        data=clip.tobytes(),
    )


def read_clip(path, form, span=WHOLE):
    (clip,) = cut_clips(open_file(path, form, span), form)
    return clip


def read_animation(path, count):
    footage = open_animation(path)
    return [
        frame.convert("RGBA") for frame in footage.frames(choose_frames(footage, ClipFormat(max(count, 2)))[0][:count])
    ]


def columns(clip):
    return np.array([np.argwhere(frame.max(-1) > 128)[:, 1].mean() for frame in clip])


@pytest.fixture
def imported(ddgan, tmp_path):
    source = tmp_path / "source"
    source.mkdir()

    def run(*flags, what=source):
        outcome = ddgan("dataset", "import", what, f"--out={tmp_path / 'set'}", *flags)
        assert outcome.status == 0, outcome.err
        dataset = Dataset.open(tmp_path / "set")
        return {row.text: gif_frames(dataset.folder / row.file_name, "RGB") for row in dataset.rows}, outcome.out

    return source, run


def test_every_format_and_length_mixes_and_keeps_both_legs_of_a_bounce(imported, tmp_path):
    source, run = imported
    for name, frames in {"a.mp4": 300, "b.MOV": 24, "c.webm": 17, "d.avi": 40}.items():
        write_video(source / name, sliding_square(frames, 96, (255, 0, 0)))
    (source / "e.gif").write_bytes(encode_gif(sliding_square(33)[..., :1]))
    (source / "f").mkdir()
    for index, frame in enumerate(sliding_square(20, 200)):
        Image.fromarray(frame).save(source / "f" / f"frame{index}.png")
    Image.new("RGB", (90, 30), "white").save(source / "g.gif")
    for name in "abcdefg":
        (source / f"{name}.txt").write_text(f"clip {name}\n")
    before = {path: path.read_bytes() for path in source.rglob("*.*")}
    clips, _ = run()
    assert {clip.shape for clip in clips.values()} == {(16, 64, 64, 3)} and len(clips) == 7
    for name in "abcdef":
        np.testing.assert_allclose(columns(clips[f"clip {name}"]), columns(sliding_square()), atol=6)
    assert clips["clip a"][..., 0].max() > 230 and clips["clip a"][..., 2].max() < 60
    assert clips["clip g"][:, 32].min() == 255 and not clips["clip g"][:, :20].any()
    assert before == {path: path.read_bytes() for path in source.rglob("*.*")}
    assert Image.open(tmp_path / "set" / "preview.png").height > 7 * 64


def test_rotation_transparency_deep_greys_and_uneven_timing(tmp_path):
    write_video(tmp_path / "flat.mp4", sliding_square())
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "flat.mp4", "-c", "copy", tmp_path / "turned.mp4")
    turned = read_clip(tmp_path / "turned.mp4", ClipFormat())
    assert np.abs(turned.astype(int) - np.rot90(sliding_square(), axes=(1, 2))).mean() < 2

    for name, image in {
        "clear": Image.new("RGBA", (8, 8), (255, 0, 0, 0)),
        "deep": Image.fromarray(np.full((8, 8), 0x8000, np.uint16)),
    }.items():
        image.save(tmp_path / f"{name}.png")
    assert not read_clip(tmp_path / "clear.png", ClipFormat()).any()
    assert read_clip(tmp_path / "clear.png", ClipFormat(background="white")).min() == 255
    assert np.unique(read_clip(tmp_path / "deep.png", ClipFormat(channels=1))) == [128]

    Image.new("L", (8, 8), 0).save(
        tmp_path / "held.gif", save_all=True, append_images=[Image.new("L", (8, 8), 255)], duration=[300, 100]
    )
    assert read_clip(tmp_path / "held.gif", ClipFormat(frames=4))[:, 0, 0, 0].tolist() == [0, 0, 0, 255]


def test_a_sheet_cuts_a_long_video(imported):
    source, run = imported
    write_video(source / "long.mp4", sliding_square(100))
    (source / "metadata.csv").write_text(
        "Video;Caption;Start;End\nlong.mp4;out;0;4,5\nLONG.mp4;back;0:05;\nlong.mp4;late;60;70\n"
    )
    clips, report = run()
    assert (np.diff(columns(clips["out"])) > 0).all() and (np.diff(columns(clips["back"])) < 0).all()
    assert "long.mp4: no frames from 60 s on" in report


def test_each_bad_file_is_named_once_and_no_row_reaches_outside(imported, tmp_path):
    source, run = imported
    gif = encode_gif(sliding_square())
    for path in source / "good.gif", source / "silent.gif", tmp_path / "private.gif":
        path.write_bytes(gif)
    (source / "link.gif").symlink_to(tmp_path / "private.gif")
    (source / "cut.gif").write_bytes(gif[: len(gif) // 2 + 3])
    write_video(tmp_path / "private.mp4", sliding_square(60), "-movflags", "+faststart")
    (source / "cut.mp4").write_bytes((tmp_path / "private.mp4").read_bytes()[:-600])
    (source / "list.mp4").write_text("ffconcat version 1.0\nfile good.gif\n")
    reasons = {"cut.gif": "damaged", "cut.mp4": "damaged", "list.mp4": "not a video", "gone.gif": "no such file"}
    reasons |= dict.fromkeys(["link.gif", "../private.gif", str(tmp_path / "private.mp4")], "outside")
    rows = [{"file_name": name, "text": "=SUM(1)"} for name in ["good.gif", *reasons, "cut.gif"]]
    (source / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    clips, report = run()
    assert list(clips) == ["=SUM(1)"] and "'=SUM(1)" in (tmp_path / "set" / "metadata.csv").read_text()
    for name, reason in {**reasons, "silent.gif": "no caption"}.items():
        (line,) = [line for line in report.splitlines() if line.startswith(f"skipped {name}:")]
        assert reason in line
    assert (tmp_path / "set" / "report.txt").read_text() in report


def test_a_source_with_nothing_usable_leaves_nothing(ddgan, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "a.gif").write_bytes(b"")
    outcome = ddgan("dataset", "import", tmp_path / "source", f"--out={tmp_path / 'set'}")
    assert outcome.status == 2 and "a.gif: no caption" in outcome.err and len(list(tmp_path.iterdir())) == 1


def test_clips_past_the_limits_are_refused(tmp_path):
    gif = encode_gif(np.zeros((1, 1, 1, 1), np.uint8))
    frame = gif[gif.index(b"!\xf9") : -1]
    (tmp_path / "wide.gif").write_bytes(gif[:6] + struct.pack("<HH", 5000, 3) + gif[10:])
    (tmp_path / "vast.gif").write_bytes(gif[:6] + struct.pack("<HH", 65000, 65000) + gif[10:])
    (tmp_path / "long.gif").write_bytes(gif[:-1] + frame * 20000 + b";")
    write_video(tmp_path / "wide.mp4", np.zeros((1, 16, 4112, 3), np.uint8))
    write_video(tmp_path / "long.avi", np.zeros((20001, 2, 2, 3), np.uint8), "-c:v", "rawvideo")
    for path in tmp_path.iterdir():
        with pytest.raises(
            UserError, match="more than 20000 frames" if path.stem == "long" else "larger than 4096×4096"
        ):
            read_clip(path, ClipFormat())
    assert len(read_clip(tmp_path / "long.avi", ClipFormat(), Span(5, 8))) == 16


def test_the_public_pygif_suite_decodes_to_its_reference_frames(public_data):
    cases = sorted((public_data / "gifs" / "pygif").glob("*.conf"))
    assert cases
    for case in cases:
        config = configparser.ConfigParser()
        config.read(case)
        frames = [config[name] for name in config["config"]["frames"].split(",")]
        expected = [
            (case.parent / frame["pixels"]).read_bytes()
            for frame in frames
            for _ in range(frame.getint("delay", 0) // 5 or 1)
        ]
        decoded = read_animation(case.with_suffix(".gif"), len(expected))
        on_black = [
            np.frombuffer(pixels, np.uint8).reshape(-1, 4)
            for pixels in [*expected, *(frame.tobytes() for frame in decoded)]
        ]
        on_black = [(pixels[:, :3] * (pixels[:, 3:] > 0)).tolist() for pixels in on_black]
        assert on_black[: len(expected)] == on_black[len(expected) :], case.name


def test_the_public_pillow_gifs_decode_to_their_reference_frames(public_data):
    folder = public_data / "gifs" / "pillow"
    for gif in folder.glob("*.gif"):
        assert read_clip(gif, ClipFormat()).shape == (16, 64, 64, 3)
    references = sorted(folder.glob("*.png"))
    assert references
    for png in references:
        gif = max((gif for gif in folder.glob("*.gif") if png.stem.startswith(gif.stem)), key=lambda gif: len(gif.stem))
        wanted = np.asarray(Image.open(png).convert("RGBA"))
        frames = [np.asarray(frame) for frame in read_animation(gif, 16)]
        assert any(
            np.array_equal(frame[..., :3] * (frame[..., 3:] > 0), wanted[..., :3] * (wanted[..., 3:] > 0))
            for frame in frames
        ), png.name
    grey = np.asarray(list(read_animation(folder / "palette_not_needed_for_second_frame.gif", 16))[-1])
    assert np.array_equal(grey[..., 0], grey[..., 1]) and grey[..., 0].std() > 5


@pytest.mark.parametrize("is_swapped", [True, False])
def test_sync_draw_captions_name_the_motion_in_the_pixels(imported, is_swapped):
    source, run = imported
    across = sliding_square(10)[..., 0] / np.float32(255)
    captions = [
        f"the digits {digit} is moving {motion} ."
        for digit, motion in enumerate(["left and right", "up and down"][:: -1 if is_swapped else 1])
    ]
    ids = [
        [int(word) if word.isdigit() else 10 + WORDS[1].index(word) for word in caption.split()] for caption in captions
    ]
    with h5py.File(source / "set.h5", "w") as file:
        for split in "train", "val":
            file[f"mnist_gif_{split}"] = np.stack([across, across.swapaxes(1, 2), 0 * across])[:, :, None]
            file[f"mnist_captions_{split}"] = [*ids, [0] * 9]
    clips, report = run("--channels=1", what=source / "set.h5")
    assert np.ptp(columns(clips["the digits 0 is moving left and right ."])) > 30
    assert np.ptp(columns(clips["the digits 1 is moving up and down ."])) == 0
    assert ("wrong axis" in report) == is_swapped and "never filled in" in report


def test_random_sheets_read_alike_however_they_are_saved(tmp_path):
    rng, path = random.Random(0), tmp_path / "metadata.csv"
    for _ in range(300):
        rows = [(f"é {index}.gif", "x" + "".join(rng.choices('ab ,;"\t×\n', k=8)) + "x") for index in range(3)]
        separator, text = rng.choice(",;\t"), io.StringIO()
        header = rng.choice([("file_name", "text"), ("File Name", "Caption"), ("video", "prompt")])
        table = [
            [row[column] for column in order] for order in [rng.choice([(0, 1), (1, 0)])] for row in [header, *rows]
        ]
        title, padding = rng.choice([[], [["My clips"], []]]), [""] * rng.randrange(3)
        csv.writer(
            text, delimiter=separator, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), lineterminator="\n"
        ).writerows([*title, *(row + padding for row in table), ["", ""]])
        path.write_text(
            text.getvalue(),
            encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"]),
            newline=rng.choice(["\n", "\r\n", "\r"]),
        )
        assert [(row.file, row.text) for row in read_sheet(path)] == rows


def test_random_bytes_never_crash_a_text_reader(tmp_path):
    rng, path = random.Random(1), tmp_path / "metadata.csv"
    refused = 0
    for _ in range(1000):
        path.write_bytes(b"file,text,start\n" + bytes(rng.choices(b'a1,,;":.\n\0\xe9', k=rng.randrange(12))))
        for read in read_sheet, read_caption_list:
            try:
                read(path)
            except UserError as error:
                refused += 1
                assert path.name in str(error)
        text = "".join(rng.choices("'=+-@ a", k=4))
        assert from_cell(to_cell(text)) == text and to_cell(text).lstrip()[:1] not in tuple("=+-@")
    assert refused > 100


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,text\na.gif,3 × 4".encode("cp1252"), "not UTF-8"),
        (b"file,text\na.gif,up, then down", "line 2: more cells"),
        (b"file;text;start\na.gif;up;1,500", "line 2: the time 1,500"),
        (b"file,text,start,end\na.gif,up,5,2", "not after the start"),
        (b"a.gif,up", "header row"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "metadata.csv").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_sheet(tmp_path / "metadata.csv")


def test_a_skipped_file_with_a_latin_1_name_is_reported(ddgan, tmp_path):
    (tmp_path / "source").mkdir()
    for name, content in {"good": encode_gif(sliding_square()), "caf\udce9": b"not a gif"}.items():
        (tmp_path / "source" / f"{name}.gif").write_bytes(content)
        (tmp_path / "source" / f"{name}.txt").write_text("a square")
    (tmp_path / "source" / "th\udce9.gif").write_bytes(b"")
    (tmp_path / "source" / "th\udce9.txt").write_bytes(b"th\xe9")
    outcome = ddgan("dataset", "import", tmp_path / "source", f"--out={tmp_path / 'set'}")
    assert outcome.status == 0 and "2 skipped" in (tmp_path / "set" / "report.txt").read_text(encoding="utf-8")
