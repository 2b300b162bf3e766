"""A name for each weight: the path of attributes that leads to it, such as `stages/0/deconv/kernel`."""

from collections.abc import Mapping

import keras


def named_weights(layer: keras.Layer | Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """Keras's own paths count the layers that a process has made, so they differ from one process to the next."""
    children: dict[str, keras.Layer] = {}
    for name, part in (layer if isinstance(layer, Mapping) else vars(layer)).items():
        parts = {f"{name}/{index}": item for index, item in enumerate(part)} if isinstance(part, list) else {name: part}
        children |= {path: item for path, item in parts.items() if isinstance(item, keras.Layer) and path[0] != "_"}
    inner = {
        f"{path}/{name}": weight for path, child in children.items() for name, weight in named_weights(child).items()
    }
    known = set(map(id, inner.values()))
    return {weight.name: weight for weight in getattr(layer, "weights", []) if id(weight) not in known} | inner
