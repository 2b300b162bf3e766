import keras
import numpy as np
import pytest
import tensorflow as tf

from ddgan_tf.config import GeneratorSettings
from ddgan_tf.data.scene import bounce
from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.networks.blocks import depth_to_space
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.generators import build_generator
from ddgan_tf.networks.lstm import LSTM
from ddgan_tf.networks.placement import cut, place, shrink, stamp
from ddgan_tf.networks.text_encoder import TextEncoder
from ddgan_tf.text.canonical import DIRECTIONS, MOTIONS
from ddgan_tf.text.tokenizer import CANONICAL_VOCABULARY, encode, normalise_free_text
from ddgan_tf.training import losses

RNG = np.random.default_rng(0)


def blueprint(frames=8, size=64, channels=1, **settings):
    return Blueprint(
        GeneratorSettings(**settings), DatasetInfo("tbmg", frames, size, channels), CANONICAL_VOCABULARY, 15, 2
    )


def tokens(*captions):
    return encode(tf.constant(captions), CANONICAL_VOCABULARY, 15, True)[0]


def normal(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def test_padding_changes_neither_word_states_nor_the_sentence_code():
    encoder, short = TextEncoder(blueprint()), np.array([[3, 5, 7]])
    padded = np.pad(short, [(0, 0), (0, 6)])
    np.testing.assert_allclose(encoder(padded), encoder(short), atol=1e-6)
    np.testing.assert_allclose(encoder.words(padded)[:, :3], encoder.words(short), atol=1e-6)


def test_our_lstm_computes_what_keras_does():
    ours, theirs, words = (
        LSTM(4, True, "float32"),
        keras.layers.Bidirectional(keras.layers.LSTM(4, return_sequences=True)),
        normal(2, 5, 3),
    )
    result = ours(words, np.ones((2, 5, 1), np.float32))
    theirs(words)
    order = np.r_[0:8, 12:16, 8:12]  # Keras puts the candidate before the output gate.
    for direction, layer in enumerate([theirs.forward_layer, theirs.backward_layer]):
        kernel = ours.from_input.kernel.numpy()[:, 16 * direction :][:, order]
        layer.set_weights([kernel, ours.from_state.numpy()[direction][:, order], np.repeat([0.0, 1, 0, 0], 4)])
    np.testing.assert_allclose(result, theirs(words), atol=1e-5)


def test_a_constant_input_is_the_same_as_that_input_repeated_and_no_state_is_kept():
    memory, maps = ConvLSTM(3, frames=5), normal(2, 1, 4, 4, 2)
    once = memory(maps).numpy()
    np.testing.assert_allclose(memory(maps.repeat(5, 1)), once, atol=1e-6)
    assert np.abs(once[:, 1] - once[:, 0]).max() > 0.01


def test_the_kl_term_has_its_closed_form():
    sample, divergence = sample_gaussian(
        np.float32([[0, 0], [3, 0]]), np.log(np.float32([[1, 1], [1, 2]])), np.ones((2, 2), np.float32)
    )
    np.testing.assert_allclose(sample, [[1, 1], [4, 2]], rtol=1e-6)
    np.testing.assert_allclose(divergence, [0, 4.5 + 1.5 - np.log(2)], rtol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 128, "channels": 3, "widths": (4, 4, 4, 4, 4), "memory_stages": 5},
        {"memory_stages": 0, "condition_width": 0, "text_encoder": "mean", "frames": 3},
        {"word_width": 8, "size": 128, "channels": 3, "widths": (4,) * 7, "memory_stages": 5},
        {"word_width": 8, "memory_stages": 0, "condition_width": 0, "text_encoder": "mean", "frames": 3},
        {"generator": "layered", "widths": (8, 8), "channels": 3, "size": 128},
    ],
)
def test_generators_draw_the_shape_that_is_set(settings):
    plan = blueprint(**settings)
    generator = build_generator(plan)
    video = generator.draw(tokens("digit 3 is still", "digit 4 is still"), normal(2, generator.noise_size))
    assert (video.dtype, video.shape) == (
        tf.uint8,
        (2, plan.data.frames, plan.data.size, plan.data.size, plan.data.channels),
    )


@pytest.mark.parametrize(("sketch_size", "word_width"), [(16, 0), (16, 8), (0, 8)])
def test_finishing_only_chosen_frames_gives_the_same_frames(sketch_size, word_width):
    generator = build_generator(blueprint(sketch_size=sketch_size, word_width=word_width))
    chosen = np.int32([[5, 0], [2, 7]])
    inputs = tokens("digit 3 is still", "digit 4 is still while digit 1 is still"), normal(2, generator.noise_size)
    whole = generator(*inputs).frames.numpy()
    np.testing.assert_allclose(generator(*inputs, chosen).frames, whole[[[0], [1]], chosen], atol=1e-6)


def test_a_layers_motion_does_not_depend_on_its_digit(model):
    generator = model("tbmg").generator
    captions = [f"digit {digit} is moving up then down while digit 0 is still" for digit in (1, 8)]
    motion = generator.move(tokens(*captions), normal(1, generator.noise_size).repeat(2, 0))
    np.testing.assert_allclose(motion.shift[0], motion.shift[1], atol=1e-9)
    assert np.ptp(motion.shift[0, 0, :, 0]) > 15


def test_where_a_word_goes_depends_on_neither_its_digit_nor_its_look(model):
    generator = model("tbmg_deconv").generator
    captions = [f"digit {digit} is moving up then down while digit 0 is still" for digit in (1, 8)]
    noise = normal(1, generator.noise_size).repeat(2, 0)
    noise[1, generator.look_start : generator.noise_size // 2] *= -1
    frames, *_, whereabouts = generator(tokens(*captions), noise)
    np.testing.assert_allclose(whereabouts[0], whereabouts[1], atol=1e-4)
    assert np.abs(frames[0] - frames[1]).max() > 0.8 and np.ptp(whereabouts[0, 0, ..., 0]) > 0.5


def test_the_longest_clips_keep_to_their_paths_to_the_end(model):
    sampler = model("many")
    _, words, _ = sampler.read(tf.constant([" while ".join(f"digit 1 is moving {way}" for way in MOTIONS[:4])] * 50))
    motion = sampler.generator.move(words, normal(50, sampler.generator.noise_size))
    directions = np.array([DIRECTIONS[way] for way in MOTIONS[:4]])[:, None]
    wanted = bounce(motion.start.numpy()[:, :, None] + np.linspace(0, 150, 64)[:, None] * directions, 100)
    error = np.abs(motion.corners().numpy() - wanted).max(-1)
    assert error[..., :16].mean() < 1.5 and error[..., -16:].mean() < 1.5


def test_cutting_finds_what_was_stamped_and_is_black_beyond_the_edge():
    glyph, corner = RNG.integers(1, 256, (1, 1, 28, 28, 3), np.uint8), np.int32([[[[-3, 20]]]])
    frame = stamp(glyph, corner, np.ones((1, 1, 1), bool), 64)[0].numpy().astype(np.float32)
    glyph[:, :, :3] = 0
    np.testing.assert_array_equal(cut(frame, corner[0].astype(np.float32), 28), glyph)


def test_stamping_placing_and_shrinking_agree():
    glyphs, corners = (RNG.integers(0, 256, (2, 3, 28, 28, 1), np.uint8), RNG.integers(-30, 70, (2, 3, 4, 2), np.int32))
    placed = place(glyphs.astype(np.float32), corners.astype(np.float32), 64, 64)
    np.testing.assert_array_equal(stamp(glyphs, corners, np.ones((2, 3, 4), bool), 64), placed)
    assert not stamp(glyphs, corners, np.zeros((2, 3, 4), bool), 64).numpy().any()
    one, inside = glyphs[:, :1].astype(np.float32), corners[:, :1].clip(0, 36).astype(np.float32)
    np.testing.assert_allclose(place(one, inside, 64, 16), shrink(place(one, inside, 64, 64), 16), atol=1e-3)


def test_depth_to_space_is_tensorflows():
    maps = normal(2, 3, 5, 12)
    np.testing.assert_array_equal(depth_to_space(maps), tf.nn.depth_to_space(maps, 2))


def test_losses_have_their_known_values():
    zero, three = tf.zeros((1, 2)), tf.fill((1, 2), 3.0)
    assert losses.critic_loss("logistic", zero, zero).numpy() == pytest.approx(2 * np.log(2))
    assert losses.critic_loss("wasserstein", three, zero) == -3 == losses.generator_loss("wasserstein", three)
    assert losses.gradient_penalty("logistic", [[3.0, 4.0]] * tf.ones(2)) == 12.5
    assert losses.gradient_penalty("wasserstein", [[3.0, 4.0]] * tf.ones(2)).numpy() == pytest.approx(16)
    codes, texts = tf.constant([[1.0, 0], [1, 0], [0, 1]]), tf.constant([[1], [1], [2]])
    assert losses.match_loss(codes[:, None], texts, codes, texts).numpy().max() < 1e-4
    assert losses.match_loss(1 - codes[:, None], texts, codes, texts).numpy().min() > 10


def test_free_captions_are_normalised_and_unknown_words_are_named():
    typed = ["  A RED-ball, rolling!! ", "3² isn’t 1.5.", "Grün\u00a0ＢＡＬＬ", "'=ball"]
    normalised = normalise_free_text(tf.constant(typed))
    assert [text.decode() for text in normalised.numpy()] == [
        "a red ball rolling",
        "3 2 isn't 1.5",
        "grün ball",
        "= ball",
    ]
    ids, errors = encode(tf.constant(["red ball", "red cube", "", "red red red"]), ("", "ball", "red"), 2, False)
    assert ids[0].numpy().tolist() == [2, 1]
    assert [error.split(b":")[0] for error in errors.numpy()] == [b"", b"unknown-word", b"empty", b"too-long"]
    assert b'"cube"' in errors[1].numpy()
