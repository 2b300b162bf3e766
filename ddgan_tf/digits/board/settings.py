"""How a board's question is put."""

from dataclasses import dataclass

from ddgan_tf.settings import Settings, setting

THINK = 3.0


@dataclass(frozen=True)
class BoardSettings(Settings):
    think: float = setting(THINK, "boards: seconds for which the question stands alone", high=60)
    hide_answer: bool = setting(False, "boards: end on the question")
    counters: bool = setting(False, "boards: show the quantities as counters, for sums up to 20 and products up to 30")
