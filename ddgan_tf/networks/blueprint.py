"""All that is needed to build a generator before loading its weights."""

from dataclasses import dataclass
from typing import Any

from ddgan_tf.config import GeneratorSettings
from ddgan_tf.data.store import IMPORTED, DatasetInfo


@dataclass(frozen=True)
class Blueprint:
    settings: GeneratorSettings
    data: DatasetInfo
    vocabulary: tuple[str, ...]
    max_tokens: int
    max_layers: int  # The most drawn words in one caption.

    @property
    def has_grammar(self) -> bool:
        return self.data.kind != IMPORTED

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Blueprint":
        return cls(
            GeneratorSettings.from_json(stored["settings"]),
            DatasetInfo(**stored["data"]),
            tuple(stored["vocabulary"]),
            stored["max_tokens"],
            stored["max_layers"],
        )
