"""What each figure and control of a report means, in plain words."""

from typing import NamedTuple


class Figure(NamedTuple):
    title: str
    good: str
    meaning: str


HIGH, LOW, LIKE_REAL = "higher", "lower", "like real clips"
FIGURES = {
    "caption_accuracy": Figure(
        "Clips that are right",
        HIGH,
        "A network finds what the caption says in the clip.",
    ),
    "digit_accuracy": Figure("Right symbols", HIGH, "The same, whatever the motion."),
    "motion_accuracy": Figure("Right motion", HIGH, "The same, whatever the symbols."),
    "seen_accuracy": Figure("Right, on seen captions", HIGH, "Only captions of a kind that training showed."),
    "held_out_accuracy": Figure("Right, on held-out captions", HIGH, "Only combinations that training never showed."),
    "early_frame_accuracy": Figure(
        "Right early frames", HIGH, "Frames of a clip's first quarter that show just the named digits."
    ),
    "late_frame_accuracy": Figure(
        "Right late frames", HIGH, "The same for its last quarter. A drop means that clips decay."
    ),
    "variety": Figure(
        "Variety",
        "near 1",
        "How much drawings of one caption differ, as a share of real clips'. Always the same clip gives 0.",
    ),
    "motion": Figure("Amount of motion", "near 1", "How much pixels change between frames, as a share of real clips'."),
    "coverage": Figure("Coverage", LIKE_REAL, "The share of training videos that hold the nearest frame to some clip."),
    "nearest_training_clip": Figure(
        "Distance to training clips", LIKE_REAL, "In grey levels, to the nearest. Well below real clips' means copying."
    ),
    "spread": Figure("Spread", "near 1", "How much their starting places differ, as a share of real clips'."),
    "drift": Figure("Drift", LOW, "How much a glyph changes shape between its first and last frames."),
    "overlap": Figure("Overlap", LIKE_REAL, "Clips in which two glyphs cover each other."),
    "inception_score": Figure(
        "Inception Score", LIKE_REAL, "High when each clip is clearly of one class, and the classes vary."
    ),
    "fid": Figure("FID", LOW, "How far the frames are, as a whole set, from real ones. It is blind to motion."),
    "fid2vid": Figure("FID2vid", LOW, "The same for whole clips, so motion counts."),
    "glyph_fid": Figure("Glyph FID", LOW, "The same for single glyphs, cut out."),
    "nearest_training_glyph": Figure(
        "Distance to training glyphs",
        LIKE_REAL,
        "From each glyph to the nearest that training saw. Well below real clips' means copying.",
    ),
}
CONTROLS = {
    "real": ("Real clips", "Real clips that training never showed: the score to aim for."),
    "training": ("Training clips", "Training clips that are not in the reference set: what copying scores."),
    "frozen_frames": ("Frozen", "Real clips with one frame repeated: what no motion scores."),
    "shuffled_frames": ("Shuffled", "Real clips with their frames in random order: what senseless motion scores."),
    "wrong_captions": ("Wrong captions", "Real clips under other captions: what ignoring the caption scores."),
    "one_clip_per_caption": ("Collapsed", "One real clip for each caption: what no variety scores."),
    "one_glyph_per_digit": ("Collapsed", "Real clips with one glyph for each digit: what no variety scores."),
}
RECORD = {
    "samples": "Clips scored",
    "seed": "Seed",
    "dataset": "Data set",
    "mnist": "MNIST digits",
    "steps": "Training step",
    "refused": "Share refused, which counts as wrong",
    "model_hash": "Model hash",
    "networks": "Scoring networks",
}
