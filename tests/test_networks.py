import json
import random
import unicodedata

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text as tf_text

from ddgan_tf.assembly.generators import build_generator
from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import DIGITS, DIRECTIONS, MOTIONS
from ddgan_tf.digits.captions.scope import VOCABULARY
from ddgan_tf.digits.layered.stamping import stamp
from ddgan_tf.digits.scenes.scene import bounce
from ddgan_tf.networks.blocks import depth_to_space, space_to_depth
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.critics import FrameCritic
from ddgan_tf.networks.flow_prior import FlowPrior
from ddgan_tf.networks.lstm import LSTM
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.resampling import cut, place, shrink
from ddgan_tf.networks.stages import Stage
from ddgan_tf.networks.text_encoder import TextEncoder
from ddgan_tf.networks.thin_conv import ThinConv2D
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.settings import GeneratorSettings
from ddgan_tf.text.folding import fold
from ddgan_tf.text.tokenizer import encode, normalise_free_text
from ddgan_tf.training import losses
from ddgan_tf.training.adam import FusedAdam

RNG = np.random.default_rng(0)
PLAIN = {"slot_text": "sentence", "slots": 1, "word_width": 0, "slot_size": 0, "sketch_size": 0}
SCENE = {"slot_text": "scene", "slots": 1, "slot_size": 0, "pose_width": 2, "backdrop_width": 2}


def config(frames=8, size=64, channels=1, has_prior=False, **settings):
    settings = GeneratorSettings(**{"slots": 2, **settings})
    drawn = tuple(DIGITS) * (settings.slot_text == "drawn" or settings.generator == "layered")
    data = DatasetInfo("tbmg", frames, size, channels)
    return ModelConfig(settings, data, VOCABULARY, 15, settings.slots, has_prior, drawn, drawn)


def tokens(*captions):
    return encode(tf.constant(captions), VOCABULARY, 15)[0]


def normal(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def test_padding_changes_neither_word_states_nor_the_sentence_code():
    encoder, short = TextEncoder(26, 8, True), np.array([[3, 5, 7]])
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
        {**PLAIN, "size": 128, "channels": 3, "widths": (4, 4, 4, 4, 4), "memory_stages": 5},
        {**PLAIN, "memory_stages": 0, "condition_width": 0, "text_encoder": "mean", "frames": 3},
        {"slot_text": "drawn", "size": 128, "channels": 3, "widths": (4,) * 7, "memory_stages": 5},
        {"memory_stages": 0, "condition_width": 0, "text_encoder": "mean", "frames": 3, "has_prior": True},
        {"size": 32, "word_width": 0, "motion_noise_width": 0, "sketch_size": 8},
        {**SCENE, "size": 32, "channels": 3},
        {"generator": "layered", "widths": (8, 8), "channels": 3, "size": 128},
    ],
)
def test_generators_draw_the_shape_that_is_set_and_rebuild_from_their_config(settings):
    plan = config(**settings)
    generator = build_generator(plan)
    video = generator.draw(tokens("digit 3 is still", "digit 4 is still"), normal(2, generator.noise_size))
    assert (video.dtype, video.shape) == (
        tf.uint8,
        (2, plan.data.frames, plan.data.size, plan.data.size, plan.data.channels),
    )
    twin = type(generator).from_config(json.loads(json.dumps(generator.get_config())))
    shapes, twins = ({name: weight.shape for name, weight in named_weights(one).items()} for one in (generator, twin))
    assert shapes == twins and len(shapes) == len(generator.weights)


@pytest.mark.parametrize("settings", [{}, {"word_width": 0}, {"slot_size": 0, "slot_text": "drawn"}, SCENE])
def test_finishing_only_chosen_frames_gives_the_same_frames(settings):
    generator = build_generator(config(**settings))
    generator.set_weights([weight + 0.05 * np.abs(normal(*weight.shape)) - 0.04 for weight in generator.get_weights()])
    times, chosen = np.int32([[0, 2, 5], [1, 4, 7]]), np.int32([[2, 0], [1, 2]])
    text = generator.text(tokens("digit 3 is still", "digit 4 is still while digit 1 is still"))
    latents = generator.latents(text, normal(2, generator.noise_size))
    whole, rows = generator.decode(text, latents).frames.numpy(), [[0], [1]]
    assert np.abs(whole[:, 0] - whole[:, 5]).max() > 1e-3
    np.testing.assert_allclose(
        generator.decode(text, latents, times, chosen).frames, whole[rows, times[rows, chosen]], atol=1e-5
    )


def test_the_prior_learns_which_values_go_with_which_text():
    keras.utils.set_random_seed(0)
    prior, optimizer, text = FlowPrior(1, width=32), FusedAdam(0.01), np.float32([[[1, 0]], [[0, 1]]]).repeat(16, 0)
    prior(text[:, 0], normal(32, 1))

    @tf.function
    def step():
        latent = text[..., :1] * 4 - 2 + 0.3 * tf.random.normal([32, 1, 1])
        with tf.GradientTape() as tape:
            error = prior.error(text, latent, tf.random.normal([32, 1, 4, 1]), tf.random.uniform([32, 1, 4, 1]))
        optimizer.apply(tape.gradient(error, prior.trainable_variables), prior.trainable_variables)

    for _ in range(600):
        step()
    drawn = prior(text[:, 0].repeat(20, 0), normal(640, 1)).numpy().reshape(2, -1)
    np.testing.assert_allclose([drawn.mean(1), drawn.std(1)], [[2, -2], [0.3, 0.3]], atol=0.2)

    settling = FlowPrior(1, settles=True, width=32)
    settling(text[:, 0], normal(32, 1))
    settling.set_weights(prior.get_weights())
    settled = settling(text[:, 0].repeat(20, 0), normal(640, 1)).numpy().reshape(2, -1)
    assert np.allclose(settled.mean(1), [2, -2], atol=0.2) and (settled.std(1) < drawn.std(1) / 2).all()


@pytest.mark.parametrize("filters", [1, 4, 12])
def test_a_thin_convolution_is_an_ordinary_one(filters):
    maps, thin, plain = normal(2, 8, 8, 5), ThinConv2D(filters), keras.layers.Conv2D(filters, 3, padding="same")
    thin(maps), plain(maps)
    thin.set_weights(plain.get_weights())
    np.testing.assert_allclose(thin(maps), plain(maps), atol=1e-4)


def test_a_stage_that_samples_applies_its_batch_norm():
    stage, maps, code = Stage(6, "relu"), normal(2, 3, 4, 4, 5), normal(2, 7)
    stage(maps, code)
    stage.set_weights([np.abs(normal(*weight.shape)) + 0.1 for weight in stage.weights])
    normalised = stage.norm(stage.deconv(np.reshape(maps, (6, 4, 4, 5))))
    expected = stage.film(tf.reshape(normalised, (2, 3, 8, 8, 6)), code).numpy().clip(0)
    np.testing.assert_allclose(stage(maps, code), expected, atol=1e-3)
    assert expected.any()


@pytest.mark.parametrize("sees_change", [False, True])
def test_a_frames_score_depends_on_its_clips_other_frame_only_if_the_critic_sees_change(sees_change):
    critic, frames, code = FrameCritic((4, 4), 6, True, sees_change), normal(2, 2, 16, 16, 3), normal(2, 6)
    before = critic(frames, code).realism.numpy()
    frames[0, 1] = frames[0, 0]
    differs = ~np.isclose(critic(frames, code).realism, before, atol=1e-5)
    assert differs.tolist() == [[sees_change, True], [False, False]]


def test_fused_adam_takes_the_steps_that_keras_does():
    gradients, ends = normal(5, 3), []
    for kind in FusedAdam, keras.optimizers.Adam:
        weight, optimizer = keras.Variable(np.ones(3, np.float32)), kind(0.1, 0.7, 0.99)
        for gradient in gradients:
            optimizer.apply([tf.constant(gradient)], [weight])
        ends.append(weight.numpy())
    np.testing.assert_allclose(*ends, rtol=1e-5)


def test_a_layers_motion_does_not_depend_on_its_digit(model):
    generator = model("tbmg").generator
    captions = [f"digit {digit} is moving up then down while digit 0 is still" for digit in (1, 8)]
    motion = generator.move(tokens(*captions), normal(1, generator.noise_size).repeat(2, 0))
    np.testing.assert_allclose(motion.shift[0], motion.shift[1], atol=1e-9)
    assert np.ptp(motion.shift[0, 0, :, 0]) > 15


def test_where_a_drawn_word_goes_depends_on_neither_its_digit_nor_its_look():
    generator = build_generator(config(slot_text="drawn"))
    generator.look_map.to_path.kernel.assign(0.1 * normal(*generator.look_map.to_path.kernel.shape))
    noise = normal(1, generator.noise_size).repeat(2, 0)
    noise[1, -generator.latent_widths[-1] :] *= -1
    drawing = generator(tokens(*(f"digit 0 is still while digit {digit} is still" for digit in (1, 8))), noise)
    np.testing.assert_allclose(*drawing.path.centre, atol=1e-3)
    assert np.ptp(drawing.path.centre[0, 1]) > 1 and np.ptp(drawing.frames, 0).max() > 0.001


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
    glyphs, corners = RNG.integers(0, 256, (2, 3, 28, 28, 1), np.uint8), RNG.integers(-30, 70, (2, 3, 4, 2), np.int32)

    def placed(slot, size=64, at=corners):
        own = (part[:, slot : slot + 1].astype(np.float32) for part in (glyphs, at))
        return place(*own, np.ones((2, 1, 4), np.float32), size, 64 / size)

    brightest = np.max([placed(slot) for slot in range(3)], 0)
    np.testing.assert_array_equal(stamp(glyphs, corners, np.ones((2, 3, 4), bool), 64), brightest)
    assert not stamp(glyphs, corners, np.zeros((2, 3, 4), bool), 64).numpy().any()
    inside = corners.clip(0, 36)
    np.testing.assert_allclose(placed(0, 16, inside), shrink(placed(0, 64, inside), 16), atol=1e-3)


@pytest.mark.parametrize("block", [1, 2, 4])
def test_depth_to_space_is_tensorflows_and_can_be_undone(block):
    maps = normal(2, 3, 5, 48)
    spread = depth_to_space(maps, block)
    np.testing.assert_array_equal(spread, tf.nn.depth_to_space(maps, block) if block > 1 else maps)
    np.testing.assert_array_equal(space_to_depth(spread, block), maps)


def test_losses_have_their_known_values():
    zero, three = tf.zeros((1, 2)), tf.fill((1, 2), 3.0)
    assert losses.critic_loss("logistic", zero, zero).numpy() == pytest.approx(2 * np.log(2))
    assert losses.critic_loss("wasserstein", three, zero) == -3 == losses.generator_loss("wasserstein", three)
    assert losses.gradient_penalty("logistic", [[3.0, 4.0]] * tf.ones(2)) == 12.5
    assert losses.gradient_penalty("wasserstein", [[3.0, 4.0]] * tf.ones(2)).numpy() == pytest.approx(16)
    codes, texts = tf.constant([[1.0, 0], [1, 0], [0, 1]]), tf.constant([[1], [1], [2]])
    assert losses.match_loss(codes[:, None], codes, texts).numpy().max() < 1e-4
    assert losses.match_loss(1 - codes[:, None], codes, texts).numpy().min() > 10


def test_free_captions_are_normalised_and_unknown_words_are_named():
    typed = ["  A RED-ball, rolling!! ", "3² isn’t 1.5.", "Grün\u00a0ＢＡＬＬ", "'=ball"]
    normalised = normalise_free_text(tf.constant(typed))
    assert [text.decode() for text in normalised.numpy()] == [
        "a red ball rolling",
        "3 2 isn't 1.5",
        "grün ball",
        "= ball",
    ]
    ids, errors = encode(tf.constant(["red ball", "red cube", "", "red red red"]), ("", "ball", "red"), 2)
    assert ids[0].numpy().tolist() == [2, 1]
    assert [error.split(b":")[0] for error in errors.numpy()] == [b"", b"unknown-word", b"empty", b"too-long"]
    assert b'"cube"' in errors[1].numpy()


def test_free_captions_keep_the_signs_that_carry_meaning():
    def read(typed, *tokenizer):
        return [text.decode() for text in normalise_free_text(tf.constant(typed), *tokenizer).numpy()]

    distinct = "3+4|3-4|34|-3|3|3:4|3.4|3,4|3 4|3!|(3+4)*2|3+(4*2)|3+4*2|3 + ? = 7|1:2:3|5-2-1|2*(1-(3-4))".split("|")
    assert [text.replace(" ", "") for text in read(distinct)] == [text.replace(" ", "") for text in distinct]
    assert len(set(read(distinct))) == len(distinct) and len(set(read(["3-4", "3 − 4", "３－４", "3 – 4"]))) == 1
    assert read(["红色的圆，向左。", "A ball (red): 2, 3 or COVID-19?"]) == [
        "红 色 的 圆 向 左",
        "a ball red 2 3 or covid 19",
    ]
    assert read(["3-4", "红色"], "words") == ["3 4", "红色"]


def test_folding_in_the_graph_agrees_with_icu():
    rng = random.Random(0)
    ranges = [(0x20, 0x7F), (0xA0, 0x250), (0x370, 0x530), (0x1E00, 0x2200), (0x3041, 0x3400), (0xAC00, 0xD7A4)]
    ranges += [(0xFB00, 0xFFEF), (0x1D400, 0x1D800)]
    texts = ["".join(chr(rng.randrange(*rng.choice(ranges))) for _ in range(rng.randrange(8))) for _ in range(3000)]
    # Marks that a letter does not compose with are left in the order typed, and ICU would sort them.
    texts = [
        text
        for text in texts
        if not any(unicodedata.combining(unicodedata.normalize("NFKD", part)[0]) for part in text)
    ]
    texts += ["Grün Việt İ ẞ ΐ 한글 が", "Vie\u0302\u0323t", "a\u200bb\u00ad", "nul\0 ü "]
    texts += [unicodedata.normalize("NFD", text) for text in texts]
    assert fold(tf.constant(texts)).numpy().tolist() == tf_text.case_fold_utf8(texts).numpy().tolist()
