"""Which weights each term of the deconv objective moves, and what a weight of 0 removes."""

from functools import cache

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

from ddgan_tf.assembly.planning import make_plan
from ddgan_tf.data.store import Dataset
from ddgan_tf.settings import CriticSettings, LossSettings, Recipe
from ddgan_tf.training.gan import GAN
from ddgan_tf.training.muon import orthogonalise
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.reconstruction import reconstruction_terms
from ddgan_tf.training.views import Variance, choose_view

SMALL = {"widths": (8, 8, 8, 8), "text_width": 4, "code_width": 16, "clip_widths": (4,), "frame_widths": (4, 4)}
SMALL |= {"pose_width": 2, "backdrop_width": 2, "motion_weight": 1.0, "edge_weight": 1.0}
SCENE = {"slot_text": "scene", "slot_size": 0, "reconstruction_loss": "rmse", "optimizer": "muon"}
SCENE |= {"critic_style": "change"}
# A weight belongs to the first of these that its name holds.
PARTS = {
    "prior": "generator/prior/",
    "text": "generator/text/",
    "conditioning": "generator/conditioning/",
    "memory": ("generator/join/", "generator/seed_map/", "/memories/", "/poses/", "look_map/to_path/"),
    "sketch head": ("generator/sketch/", "look_map/to_sketch/"),
    "last stages": ("generator/stages/1/", "generator/stages/2/", "/paint/", "/backdrop/", "look_map/to_stage/"),
    "look": "generator/",
    "critics' text": "text_encoder/",
    "finder": "encoder/finder/",
    "encoder": "encoder/",
    "clip critic": "clip_critic/",
    "frame critic": "frame_critic/",
}
DRAWING = {"text", "conditioning", "memory", "look", "finder", "encoder"}
MOVES = {
    ("generator", "frame_reconstruction"): DRAWING | {"last stages"},
    ("generator", "frame_motion"): DRAWING | {"last stages"},
    ("generator", "edges"): DRAWING | {"last stages"},
    ("generator", "frame"): DRAWING | {"last stages"},
    ("generator", "frame_match"): DRAWING | {"last stages"},
    ("generator", "clip_reconstruction"): DRAWING | {"sketch head"},
    ("generator", "clip_motion"): DRAWING | {"sketch head"},
    ("generator", "clip"): DRAWING | {"sketch head"},
    ("generator", "clip_match"): DRAWING | {"sketch head"},
    ("generator", "path"): DRAWING - {"look"},
    ("generator", "latent_kl"): {"text", "finder", "encoder"},
    ("generator", "grounding"): {"text", "finder"},
    ("generator", "prior"): {"prior"},
    ("generator", "kl"): {"text", "conditioning"},
    ("critic", "frame"): {"critics' text", "frame critic"},
    ("critic", "frame_match"): {"critics' text", "frame critic"},
    ("critic", "clip"): {"critics' text", "clip critic"},
    ("critic", "clip_match"): {"critics' text", "clip critic"},
}
kernels_of = cache(get_registered_kernels_for_op)


def part_of(name):
    return next(part for part, marks in PARTS.items() if any(mark in name for mark in np.atleast_1d(marks)))


def build(folder, **settings):
    keras.utils.set_random_seed(0)
    plan = make_plan(Dataset.open(folder), Recipe.from_flat(SMALL | {"batch_size": 4} | settings))
    gan = GAN(plan.build_objective(plan.build_generator()), plan.recipe.training)
    return gan, next(iter(plan.batches(0, tf.distribute.InputContext())))


def has_gpu_kernel(node):
    return any(
        kernel.device_type in ("GPU", "DEFAULT")
        and all(node.attr[rule.name].type in (0, *rule.allowed_values.list.type) for rule in kernel.constraint)
        for kernel in kernels_of(node.op).kernel
    )


def terms_of(gan, batch, critic_share=1.0):
    losses = gan.objective.losses(batch, Noise(0, 0, 4), critic_share, 1.0)
    return {(side, name): term for side in gan.sides for name, term in getattr(losses, side).items()}


@pytest.mark.parametrize("settings", [{}, SCENE], ids=["slots", "scene"])
def test_each_term_moves_the_weights_that_it_should_and_no_others(sbmg_data, settings):
    gan, batch = build(sbmg_data, **settings)
    rng = np.random.default_rng(0)
    for weight in gan.sides["generator"].values():  # A layer that starts at zero would hide those before it.
        weight.assign_add(rng.normal(0, 0.02, weight.shape))
    with tf.GradientTape(persistent=True) as tape:
        terms = terms_of(gan, batch)
    moved, everything = {}, set()
    for (side, name), term in terms.items():
        gradients = tape.gradient(term, dict(gan.sides[side]))
        names = {key for key, value in gradients.items() if value is not None and np.any(tf.convert_to_tensor(value))}
        moved[side, name], everything = set(map(part_of, names)), everything | names
    in_a_scene = {key: parts - {"finder"} for key, parts in MOVES.items() if key[1] not in ("path", "grounding")}
    assert moved == (in_a_scene if settings else MOVES)
    assert everything == {*gan.sides["generator"], *gan.sides["critic"]}


@pytest.mark.parametrize(
    ("weight", "terms", "parts"),
    [
        (
            "reconstruction",
            "frame_reconstruction clip_reconstruction frame_motion clip_motion edges path latent_kl grounding prior",
            "finder encoder prior",
        ),
        ("motion", "frame_motion clip_motion", ""),
        ("edge", "edges", ""),
        ("prior", "prior", "prior"),
        ("clip", "clip clip_match", "clip_critic"),
        ("frame", "frame frame_match", "frame_critic"),
        ("match", "clip_match frame_match", ""),
    ],
)
def test_a_weight_of_zero_removes_its_terms_and_networks(sbmg_data, weight, terms, parts):
    gan, batch = build(sbmg_data, **{f"{weight}_weight": 0.0})
    assert MOVES.keys() - terms_of(gan, batch).keys() == {key for key in MOVES if key[1] in terms.split()}
    left = {part_of(name) for side in gan.sides.values() for name in side}
    assert PARTS.keys() - left == {part.replace("_", " ") for part in parts.split()}


def test_a_wild_encoder_cannot_blow_the_latent_values_up(sbmg_data):
    gan, batch = build(sbmg_data)
    bias = gan.objective.encoder.look.bias
    bias.assign(np.repeat([0, 30], bias.shape[0] // 2))
    assert np.max(terms_of(gan, batch)["generator", "latent_kl"]) < 10


def test_the_critics_can_wait_and_no_term_reads_tracks(sbmg_data, tmp_path):
    folder = tmp_path / "set"
    folder.mkdir()
    for name in "clips", "metadata.csv", "dataset.json":
        (folder / name).symlink_to(sbmg_data / name)
    gan, batch = build(folder, slot_text="drawn")
    assert set(batch) == {"tokens", "video"}
    assert {name for _, name in MOVES.keys() - terms_of(gan, batch, None).keys()} == {
        "clip",
        "frame",
        "clip_match",
        "frame_match",
    }


@pytest.mark.parametrize("settings", [{}, SCENE, {"generator": "layered"}], ids=["slots", "scene", "layered"])
def test_a_step_has_only_gpu_kernels_and_no_sum_whose_order_threads_could_change(sbmg_data, settings):
    gan, batch = build(sbmg_data, **settings)
    for step in gan.train_step, gan.penalty_step:
        traced = tf.function(step, autograph=False).get_concrete_function(batch, tf.constant(0, tf.int64), tf.ones([]))
        nodes = traced.graph.as_graph_def().node
        assert {len(op.inputs) for op in traced.graph.get_operations() if op.type == "AddN"} == {2}
        if tf.test.is_built_with_cuda():
            assert {node.op for node in nodes if not has_gpu_kernel(node)} == set()


@pytest.mark.parametrize("shape", [(200, 16), (16, 200), (32, 32)])
def test_muon_keeps_a_matrixs_directions_and_evens_out_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    sizes = np.r_[np.geomspace(50, 1, min(shape) - 2), 0, 0]
    evened = left.T @ orthogonalise(tf.constant(left * sizes @ right, tf.float32), 2.0).numpy() @ right.T
    np.testing.assert_allclose(evened, np.diag(2.0 * (sizes > 0)), rtol=0.35, atol=0.02)
    assert not np.any(orthogonalise(tf.zeros(shape), 2.0))


def test_each_error_counts_only_what_it_names():
    flat, stripes = np.ones((1, 2, 4, 4, 3), np.float32), np.array([1, -1], np.float32)
    errors = np.concatenate([flat, flat * stripes[:, None, None, None], flat * np.tile(stripes, 2)[:, None]])
    settings = LossSettings(reconstruction_weight=1, motion_weight=1, edge_weight=1, reconstruction_loss="rmse")
    terms = reconstruction_terms("frame", tf.constant(3 * errors), Variance(1, 2), settings)
    np.testing.assert_allclose(list(terms.values()), [[3, 3, 3], [0, 3, 0], [0, 0, 6]], atol=0.011)


@pytest.mark.parametrize("length", [16, 21])
def test_a_steps_frames_are_in_order_and_each_is_chosen_on_its_own(length):
    times = choose_view(tf.zeros([200, length, 2, 2, 1], tf.uint8), CriticSettings(), Noise(0, 0, 200)).times.numpy()
    assert set(times.ravel()) == set(range(length)) and np.diff(times).min() == 1 and np.diff(times).max() >= 3
