"""Sources as they lie: each test stands for a kind."""

import random
import tracemalloc

import numpy as np
import pytest
from helpers import gif_frames, sliding_square
from PIL import Image
from test_import import ffmpeg, read_clip, write_video

from ddgan_tf.data.importing.importer import list_source
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import ClipFormat, Span
from ddgan_tf.media.gif import encode_gif

GIF = encode_gif(sliding_square())


def counting(frames, width=64):
    """Frame n is grey level 2n."""
    return np.broadcast_to(2 * np.arange(frames, dtype=np.uint8)[:, None, None, None], (frames, 64, width, 3)).copy()


def numbers(clip):
    return np.round(clip[:, 32, 32, 0] / 2).astype(int).tolist()


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(root / name)
        else:
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def listed(root):
    listing = list_source(root)
    return {entry.name: entry.text for entry in listing.entries}, dict(listing.skipped)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture
def imported(ddgan, source, tmp_path_factory):
    def run(*flags, what=source):
        out = tmp_path_factory.mktemp("set")
        outcome = ddgan("dataset", "import", what, f"--out={out}", *flags)
        assert outcome.status == 0, outcome.err
        return [(row, gif_frames(out / row.file_name, "RGB")) for row in Dataset.open(out).rows], outcome.out

    return run


@pytest.mark.parametrize("name", ["a.avi", "a.gif", "a"])
def test_long_footage_is_cut_into_windows(source, imported, name):
    if name == "a.avi":
        write_video(source / name, counting(60), "-c:v", "ffv1")
    else:
        frames = {f"a/{index}.png": frame for index, frame in enumerate(counting(60))}
        write(source, {name: encode_gif(counting(60))} if name == "a.gif" else frames)
    write(source, {"a.txt": "a fade"})
    clips, report = imported("--frame_step=2", "--window_step=10")
    assert [numbers(clip) for _, clip in clips] == [list(range(start, start + 32, 2)) for start in (0, 10, 20)]
    assert "squeezed" not in report and "--frame_step and --window_step" in imported()[1]


def test_cuts_and_mirror_images_of_one_video_share_a_split(source, imported, ddgan, tmp_path):
    for index in range(20):
        write(source, {f"{index}.gif": encode_gif(sliding_square(12)), f"{index}.txt": f"take {index}"})
    write(source, {"short.gif": encode_gif(sliding_square(3)), "short.txt": "short"})
    clips, report = imported("--frames=4", "--frame_step=1", "--mirror")
    assert len(clips) == 120 and len({(row.text, row.split) for row, _ in clips}) == 20
    assert np.array_equal(clips[0][1], clips[1][1][:, :, ::-1]) and "short.gif: it has 3 frames" in report
    write(source, {"7.txt": "It goes Left."})
    outcome = ddgan("dataset", "import", source, "--mirror", f"--out={tmp_path / 'set'}")
    assert outcome.status == 2 and "7.gif says 'Left'" in outcome.err


@pytest.mark.parametrize("name", ["wide.mkv", "wide.gif"])
def test_crop_fills_the_frame_from_the_middle(tmp_path, name):
    clip = np.zeros((4, 32, 96, 3), np.uint8)
    clip[:, :, 30:66] = 255
    write_video(tmp_path / name, clip)
    assert read_clip(tmp_path / name, ClipFormat(crop=True)).min() > 240
    assert read_clip(tmp_path / name, ClipFormat())[:, 0].max() == 0


@pytest.mark.parametrize("name", ["held.mp4", "held.mkv", "held.ts"])
def test_a_cut_shows_the_frame_that_was_held_through_it(tmp_path, name):
    timing = ["-vf", "setpts='if(gt(N,3),N+8,N)/10/TB'", "-fps_mode", "vfr", "-c:v", "libx264", "-qp", 0, "-bf", 0]
    write_video(tmp_path / name, counting(8) * 10, *timing)
    assert np.abs(read_clip(tmp_path / name, ClipFormat(), Span(0.5, 1.0)).astype(int) - 60).max() <= 2


def test_a_webm_keeps_its_transparency(tmp_path):
    Image.new("RGBA", (64, 64), (0, 255, 0, 0)).save(tmp_path / "clear.png")
    ffmpeg("-loop", 1, "-i", tmp_path / "clear.png", "-frames:v", 4, "-pix_fmt", "yuva420p", tmp_path / "a.webm")
    assert read_clip(tmp_path / "a.webm", ClipFormat(background="white")).min() > 250


def test_frames_with_no_delay_play_as_in_a_browser(tmp_path):
    first, *rest = map(Image.fromarray, counting(8))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[0] * 7 + [100])
    assert numbers(read_clip(tmp_path / "a.gif", ClipFormat(frames=8))) == list(range(8))


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
def test_a_strip_is_a_clip(source, imported, join):
    write(source, {"a.png": join(list(counting(80))), "a.txt": "a fade"})
    ((_, clip),), _ = imported("--frames=80")
    assert numbers(clip) == list(range(80))


def test_no_list_of_endings_decides_what_a_clip_is(source, imported):
    for name in "a.mpg", "b.ts", "c.flv", "d.wmv":
        write_video(source / name, sliding_square(), "-r", 25)
    first, *rest = map(Image.fromarray, sliding_square())
    first.save(source / "e.webp", save_all=True, append_images=rest, duration=100)
    write(source, {"f.mp4": GIF, "g": GIF} | {f"{name}.txt": name for name in "abcdefg"})
    clips, report = imported()
    assert [row.text for row, _ in clips] == list("abcdefg") and report.count("skipped") == 1
    assert all(np.abs(clip.astype(int) - sliding_square()).mean() < 6 for _, clip in clips)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.mpg", "a.flv", "a.gif"])
@pytest.mark.parametrize("is_padded", [False, True])
def test_a_half_copied_video_is_never_taken_for_whole(tmp_path, name, is_padded):
    noise = np.random.default_rng(0).integers(256, size=(30, 64, 64, 3), dtype=np.uint8)
    write_video(tmp_path / name, noise, "-r", 25, *["-movflags", "+faststart"] * (name == "a.mp4"))
    whole = (tmp_path / name).read_bytes()
    for share in 0.47, 0.83:
        (tmp_path / name).write_bytes(whole[: int(share * len(whole))].ljust(len(whole) * is_padded, b"\0"))
        with pytest.raises(UserError, match="damaged"):
            read_clip(tmp_path / name, ClipFormat())


def test_a_gif_that_ends_between_two_frames_is_cut_short(tmp_path):
    (tmp_path / "a.gif").write_bytes(GIF[: GIF.rindex(b"!\xf9\x04")])
    with pytest.raises(UserError, match="cut short"):
        read_clip(tmp_path / "a.gif", ClipFormat())


def test_numbered_pictures_are_grouped_into_clips(source):
    frame = counting(1)[0]
    write(source, {f"walk/{way}_0000_{at}.png": frame for way in ("left", "right") for at in range(3)})
    write(source, {f"clock/12-{at}.png": frame for at in ("00-58", "00-59", "01-00", "01-01")})
    write(source, {f"take.1/{at}.png": frame for at in range(2)} | {"take.gif": GIF, "take.jpg": frame})
    write(source, {"walk/cover.png": frame, "walk/Thumbs.db": b"x", "walk/right_0000.txt": "back"})
    write(source, {"walk.txt": "walk", "clock.txt": "clock", "take.txt": "take"})
    clips, skipped = listed(source)
    assert clips == {"walk/left_0000": "walk", "walk/right_0000": "back", "clock": "clock", "take.gif": "take"}
    assert set(skipped) == {"take.1", "take.jpg", "walk/cover.png", "walk/Thumbs.db"}


def test_folders_give_captions_and_splits(source):
    write(source, {"train/a.gif": GIF, "jumping_jacks/a.gif": GIF})
    assert listed(source)[0] == {"train/a.gif": "train", "jumping_jacks/a.gif": "jumping jacks"}
    (source / "jumping_jacks").rename(source / "test")
    write(source, {f"{split}/metadata.csv": f"file_name,text\na.gif,in {split}" for split in ("train", "test")})
    found = {(entry.text, entry.split) for entry in list_source(source).entries}
    assert found == {("in train", "train"), ("in test", "test")}


def test_a_sheet_that_was_not_read_is_named_and_folder_names_do_not_stand_in(source, ddgan, tmp_path):
    write(source, {"videos/a.gif": GIF, "captions.csv": "file,text\nvideos/a.gif,a square"})
    outcome = ddgan("dataset", "import", source, f"--out={tmp_path / 'set'}")
    assert outcome.status == 2 and "captions.csv: a caption sheet that was not read" in outcome.err
    assert listed(source / "captions.csv") == ({"videos/a.gif": "a square"}, {})


def test_every_file_is_accounted_for_once(tmp_path):
    rng = random.Random(0)
    contents = {".gif": GIF, ".txt": "a caption", ".md": "notes", ".png": counting(1)[0], ".csv": "a,b"}
    for trial in range(40):
        parts = ["", "x/", "x/y/"], ["a", "b", ".c", "x"], list(contents)
        names = {"".join(map(rng.choice, parts)) for _ in range(9)}
        write(root := tmp_path / str(trial), {name: contents[name[name.rindex(".") :]] for name in names})
        listing = list_source(root)
        told = [entry.name for entry in listing.entries] + [name for name, _ in listing.skipped]
        assert len(told) == len(set(told))
        for name in names - set(told):
            stem, _, ending = name.rpartition(".")
            is_caption = ending == "txt" and any(other.partition(".")[0] == stem for other in told)
            assert is_caption or (ending == "png" and name.rpartition("/")[0] in told), (name, told)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda clips: clips,
        lambda clips: clips[..., 0],
        lambda clips: clips[..., 0].swapaxes(0, 1),
        lambda clips: np.moveaxis(clips, 4, 2) / np.float32(255),
        lambda clips: np.moveaxis(clips, 4, 1) / 127.5 - 1,
    ],
)
def test_arrays_of_clips_import_in_their_usual_layouts(source, imported, arrange):
    clips = np.stack([sliding_square(), counting(16)])
    np.save(source / "a.npy", arrange(clips))
    write(source, {"a.txt": "square\nfade\n"})
    np.savez(source / "b.npz", video=arrange(clips), caption=["square", "fade"])
    found, _ = imported()
    assert [row.text for row, _ in found] == ["square", "fade"] * 2 and np.array_equal(
        [c for _, c in found], [*clips] * 2
    )


def test_an_array_that_cannot_be_read_safely_is_refused(source):
    np.save(source / "pickled.npy", np.array([{}]), allow_pickle=True)
    np.savez(source / "two.npz", a=counting(4), b=counting(4))
    np.save(source / "wild.npy", counting(4) * 1000.0)
    np.save(source / "few.npy", [counting(4)] * 3)
    write(source, {"few.txt": "a\nb"})
    reasons = {"pickled.npy": "damaged", "two.npz": "one array", "wild.npy": "values run", "few.npy": "2 captions"}
    assert {name: reasons[name] in reason for name, reason in listed(source)[1].items()} == dict.fromkeys(reasons, True)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("file,text,start_frame,end_frame\na.gif,up,0,4", "start_frame, end_frame seem to cut"),
        ('file\ttext\na.gif\t"big ball\nb\tsquare\nc\tline', "line 2: a quote"),
        ('file,text\na.gif,"big ball\nb.gif,square"\nc.gif,line', "line 2: a quote"),
    ],
)
def test_a_sheet_that_would_be_misread_is_refused(source, sheet, cause):
    write(source, {"metadata.csv": sheet})
    with pytest.raises(UserError, match=cause):
        list_source(source)


def test_weizmann_imports_with_one_command(public_data, ddgan, tmp_path):
    flags = "--frame_step=2", "--window_step=3", "--mirror", f"--out={tmp_path / 'set'}"
    assert ", 0 skipped" in ddgan("dataset", "import", public_data / "real" / "weizmann", *flags).out
    rows = Dataset.open(tmp_path / "set").rows
    assert len(rows) == 1066 and len({row.text for row in rows}) == 4


def test_a_long_array_on_disk_is_not_copied_into_memory(ddgan, tmp_path):
    video = np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.uint8, (2000, 256, 256))
    video[:, :16, :16] = 255
    (tmp_path / "long.txt").write_text("a white corner")
    tracemalloc.start()
    try:
        assert ddgan("dataset", "import", tmp_path / "long.npy", f"--out={tmp_path / 'set'}").status == 0
        assert tracemalloc.get_traced_memory()[1] < video.nbytes / 2
    finally:
        tracemalloc.stop()
