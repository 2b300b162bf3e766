"""All that is needed to build a generator before loading its weights."""

import inspect
from dataclasses import dataclass
from typing import Any

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.settings import GeneratorSettings


@dataclass(frozen=True)
class ModelConfig:
    settings: GeneratorSettings
    data: DatasetInfo
    vocabulary: tuple[str, ...]
    max_tokens: int
    slots: int
    has_prior: bool = False
    drawn_words: tuple[str, ...] = ()  # If there are any, slot k is the k-th of them in a caption.
    alike_words: tuple[str, ...] = ()  # Drawn words that look different, but move by the same rules.

    def arguments(self, network: type) -> dict[str, Any]:
        """Those that the constructor of `network` takes."""
        words = {"drawn_ids": self.drawn_words, "alike_ids": self.alike_words}
        known = vars(self.settings) | vars(self.data) | vars(self) | {"vocabulary_size": len(self.vocabulary)}
        for name, chosen in words.items():
            known[name] = tuple(index for index, word in enumerate(self.vocabulary) if word in chosen)
        return {name: known[name] for name in inspect.getfullargspec(network.__init__).kwonlyargs if name in known}  # type: ignore[misc]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ModelConfig":
        parts: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
        }
        parts["settings"], parts["data"] = GeneratorSettings.from_json(parts["settings"]), DatasetInfo(**parts["data"])
        return cls(**parts)
