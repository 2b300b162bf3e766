"""The classroom model: boards, counters and lessons."""

import re

import imageio_ffmpeg
import numpy as np
import pytest
import tensorflow as tf
from helpers import gif_frames, grey_levels_apart, stats
from PIL import Image, PdfParser

import ddgan_tf
from ddgan_tf.assembly.evaluation import evaluate_model
from ddgan_tf.assembly.router import explain
from ddgan_tf.digits.board.counters import arrange
from ddgan_tf.digits.board.film import Board
from ddgan_tf.digits.board.hand_generator import HandGenerator
from ddgan_tf.digits.board.layout import ASPECT, lay_out
from ddgan_tf.digits.board.reading import read_board
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.digits.captions.canonical import DIRECTIONS, all_sums
from ddgan_tf.digits.captions.topics import TOPICS, questions_for
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.inference.catalog import find_model


@pytest.fixture(scope="module")
def board(model):
    def make(caption, height=360, seed=0, **options):
        return Board(*next(model("math").layers.clips([caption], [seed])), height, **options)

    return make


def video(path):
    meta, *frames = imageio_ffmpeg.read_frames(path, "gray", bits_per_pixel=8)
    return meta, np.array([np.frombuffer(frame, np.uint8) for frame in frames]).reshape(-1, *meta["size"][::-1], 1)


def test_the_box_stands_for_what_was_asked(board):
    for caption, meant in {"3 + 4": "3+4=[7]", "3 + ? = 7": "3+[4]=7", "? = 4 + 4": "[8]=4+4"}.items():
        drawn = board(caption)
        assert read_board(drawn.still(False), drawn.still(True)).symbols == meant


@pytest.mark.parametrize("count", [24, pytest.param(300, marks=pytest.mark.slow)])
def test_a_network_that_did_not_choose_them_reads_every_board_back_at_1080(count):
    figures = evaluate_model(find_model("math"), EvaluationSettings(samples=count)).figures
    assert figures["caption_accuracy"] == 1 and figures["variety"] > 0.8 and not figures["refused"]
    assert figures["controls"]["one_glyph_per_digit"]["variety"] == 0


def test_edges_stay_sharp_and_digits_of_a_number_stand_closest(board):
    frame = board("11 + 78", 1080).still(False)[..., 0]
    assert frame.shape == (1080, 1920) and ((frame > 0) & (frame < 255)).sum() < 0.2 * (frame == 255).sum()
    one, plus, seven, eight, *rest = np.diff(np.flatnonzero(np.diff(frame.max(0) > 128)))[1::2]
    assert max(one, eight) < 0.75 * min(plus, seven, *rest)


def test_no_hand_is_so_wide_that_two_digits_touch(model):
    hands = model("math").layers.generate(["1 + 1"] * 500)
    for hand in hands[np.argsort(hands[:, 4].max(1).sum((1, 2)))[-5:]]:
        is_ink = Board("count 44, 88, 30, [62]", hand, 1080).still(True)[..., 0].max(0) > 0
        assert np.diff(is_ink).sum() == 2 * 10


@pytest.mark.parametrize("step", [37, pytest.param(1, marks=pytest.mark.slow)])
def test_every_question_in_range_is_drawn_on_the_board(model, step):
    captions = [str(equation) for equation in all_sums(100, 12)] + [f"number {n}" for n in range(10, 145)]
    captions += [f"compare {a} and {b}" for a in range(0, 145, 9) for b in range(0, 145, 9)]
    captions = [*captions[::step], "count from 124 to 144", "100 - 50 - 25 = 100 - 25 - 50", "count to 12"]
    _, understood, errors = model("math").layers.draw(captions, range(len(captions)))
    assert not any(errors)
    layout = lay_out(tf.constant(understood))
    is_drawn = (layout.is_question | layout.is_answer).numpy()
    assert is_drawn.sum(1).tolist() == [len(re.sub(r"[a-z \[\]]", "", text)) for text in understood]
    reach = np.abs(layout.centres) + (0.6, 0.5) * layout.scale.numpy()[:, None, None]
    assert (reach[is_drawn] < (0.5, ASPECT / 2)).all()


@pytest.mark.parametrize("motion", DIRECTIONS)
def test_files_and_the_models_own_frames_are_one_clip(model, board, motion):
    caption = f"12 - ? = 3 {motion}"
    shots = board(caption, 108, seed=4).shots(BoardSettings(), 6)
    frames = np.array([frame for frame, length in shots for _ in range(length)])
    assert grey_levels_apart(frames, model("math").generate(caption, 4)[0]) <= 2


@pytest.mark.parametrize("motion", DIRECTIONS)
def test_the_answer_waits_moves_smoothly_as_told_and_stays(board, motion):
    question, *moving, answer = board(f"3 + 4 {motion}").shots(BoardSettings(think=2), 30)
    assert question.length in (60, 61) and answer.length >= 60
    path = np.array([np.argwhere(frame > question.frame)[:, :2].mean(0) for frame, _ in [*moving, answer]])
    along = (path - path[0]) @ DIRECTIONS[motion]
    assert np.abs(np.diff(path, axis=0)).max() < 0.17 * 360
    assert np.ptp(path, axis=0).max() < 2 if motion == "still" else along[np.abs(along) > 30][0] > 0


def test_a_smudged_hand_is_an_error_not_a_clip(monkeypatch):
    sampler, draw = ddgan_tf.load("math"), HandGenerator.call
    faint_seven = np.where(np.arange(21) == 7, 0.3, 1).astype(np.float32)[:, None, None, None]
    monkeypatch.setattr(HandGenerator, "call", lambda self, noise: draw(self, noise) * faint_seven)
    clips, _, (error,) = sampler.draw("3 + 4", [0])
    assert error.startswith("illegible") and not clips.any()


def test_an_mp4_is_1080_lines_at_30_frames_and_can_end_on_the_question(ddgan, tmp_path):
    assert ddgan("generate", "3 + ? = 7", f"--out={tmp_path / 'a.mp4'}", "--think=0.5", "--hide_answer").status == 0
    meta, frames = video(tmp_path / "a.mp4")
    assert (meta["size"], meta["fps"], len(frames)) == ((1920, 1080), 30, 15)
    assert grey_levels_apart(frames[0], frames[-1]) < 30 and (frames[0].min(), frames[0].max()) == (0, 255)
    for flags, panels in ([], 2), (["--hide_answer"], 1):
        ddgan("generate", "3 + 4", f"--out={tmp_path / 'a.png'}", "--size=90", *flags)
        assert Image.open(tmp_path / "a.png").size == (161 * panels - 1, 90)
    assert ddgan("generate", "3+4", f"--out={tmp_path / 'a.gif'}", "--model=math_deconv", "--hide_answer").status == 2


def test_counters_are_right_in_number_and_never_collide():
    for s in all_sums(21, 12):
        total, most = {"+": (s.answer, 20), "-": (s.left, 20), "×": (s.answer, 30), "÷": (s.left, 30)}[s.operator]
        for form in "{} {} {} = {}", "[{}] {} {} = {}", "{} {} [{}] = {}", "[{3}] = {0} {1} {2}":
            counters = arrange(form.format(s.left, s.operator, s.right, s.answer))
            assert (counters is None) == (total > most), s
            if counters is None:
                continue
            for places in counters.before, counters.after:
                apart = np.abs(places[:, None] - places).max(-1) + np.eye(total)
                assert len(places) == total and apart.min(initial=1) > 0.99 * counters.cell, s
                assert (np.abs(places - (0.165, 0)) + counters.cell / 2 < (0.3, ASPECT / 2)).all(), s
            boxed = counters.after if counters.box_opacity[1] else counters.before
            held = (np.abs(boxed - counters.boxes[:, None]) < counters.box_size / 2).all(-1).sum(1).tolist()
            if s.operator in "+-":
                assert sum(held) == (s.left if form.startswith("[{}] ") and s.operator == "-" else s.answer), s
            else:
                assert held == ([s.right] * s.left if s.operator == "×" else [s.answer] * s.right), s


@pytest.mark.parametrize(
    ("caption", "counts"), {"8 + 5": (13, 13), "3 + ? = 7": (3, 7), "13 - 4": (13, 9), "3 × 4": (12, 12)}.items()
)
def test_the_counters_on_the_screen_can_be_counted(board, caption, counts):
    drawn, seen = board(caption, counters=True), []
    for is_answered in False, True:
        # Thin lines vanish, and each counter leaves one peak.
        thick = (
            -tf.nn.max_pool2d(-drawn.still(is_answered)[None, 128:].astype(np.float32), 5, 1, "SAME")[0, ..., 0] > 200
        )
        seen.append(count_blobs(thick.numpy()))
    assert tuple(seen) == counts


def count_blobs(mask):
    labels = np.where(mask, np.arange(mask.size).reshape(mask.shape) + 1, 0).astype(np.float32)
    for _ in range(60):
        labels = tf.nn.max_pool2d(labels[None, ..., None], 3, 1, "SAME")[0, ..., 0].numpy() * mask
    return int((np.unique(labels[mask], return_counts=True)[1] > 40).sum())


def test_every_topic_gives_questions_that_are_accepted():
    topics = [*TOPICS, "Number bonds to twenty", "bonds to 100", "12 x table", "doubles to 20", "subtraction to 100"]
    for topic in topics:
        for counters in False, True:
            questions = questions_for(topic, 1, counters)
            assert 5 < len(set(questions)) == len(questions) <= 21, topic
            assert not any(error for _, error in explain(questions)), topic
    assert questions_for("adding within 20", 1) == questions_for("adding within 20", 1) != questions_for("adding", 2)
    assert questions_for("fractions", 0) is None
    with pytest.raises(ddgan_tf.UserError, match="from 1 to 12"):
        questions_for("13 times table", 0)


def test_a_lesson_is_a_video_a_worksheet_or_a_folder(ddgan, tmp_path):
    outcome = ddgan("lesson", "number bonds to 2", f"--out={tmp_path / 'a.mp4'}", "--size=180", "--think=1")
    assert outcome.out == "0 + [2] = 2\n1 + [1] = 2\n2 + [0] = 2\n"
    _, frames = video(tmp_path / "a.mp4")
    assert len(frames) == 3 * 5 * 30
    read = [read_board(frames[start] * (frames[start] > 40), frames[start + 149]).symbols for start in (0, 150, 300)]
    assert read == outcome.out.replace(" ", "").split()

    for flags, pages in ([], 2), (["--counters"], 2), (["--hide_answer"], 1):
        assert ddgan("lesson", "number bonds to 10", f"--out={tmp_path / 'a.pdf'}", *flags).status == 0
        with PdfParser.PdfParser(str(tmp_path / "a.pdf")) as sheet:
            assert len(sheet.pages) == pages

    (tmp_path / "list.txt").write_text("3 + ? = 7\ncompare 6 and 8\n")
    flags = f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'clips'}", "--format=gif", "--counters"
    assert "1 of 2 have no counters" in ddgan("lesson", *flags).err
    first, second = sorted((tmp_path / "clips").iterdir())
    assert (first.name, second.name) == ("0001-3-plus-what-is-7.gif", "0002-6-what-8.gif")
    assert gif_frames(first).shape[1:] == (360, 640)
    assert "Try one like these" in ddgan("lesson", "fractions", f"--out={tmp_path / 'b.mp4'}").err


def test_a_served_model_gives_the_same_file(ddgan, math_server, tmp_path):
    for name, flags in {"here.png": [], "served.png": [f"--server={math_server}"]}.items():
        assert ddgan("generate", "8 + 5", "--counters", "--size=1080", f"--out={tmp_path / name}", *flags).status == 0
    assert grey_levels_apart(*(np.asarray(Image.open(tmp_path / name)) for name in ("here.png", "served.png"))) <= 1


def test_the_preset_learns_handwriting(ddgan, tmp_path):
    flags = "--clips=100", "--steps=200", "--checkpoint_every=20", "--validation_clips=0"
    outcome = ddgan("train", "--preset=math", f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}", *flags)
    assert outcome.status == 0, outcome.err
    first, *_, last = (line["generator/reconstruction"] for line in stats(tmp_path / "run"))
    assert last < 0.15 * first
