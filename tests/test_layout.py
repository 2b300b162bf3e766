import ast
import re

from helpers import ROOT

PACKAGE = ROOT / "ddgan_tf"
# A package imports only from those before it, so nothing before `digits` can depend on it.
ORDER = "errors runtime parallel files settings archive migration text media data networks inference".split()
ORDER += "evaluation training digits assembly serving web cli".split()


def test_imports_point_one_way():
    upward, imports = [], 0
    for path in PACKAGE.rglob("*.py"):
        owner = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if not owner.startswith("__") and isinstance(node, ast.ImportFrom) and node.module.startswith("ddgan_tf."):
                imports += 1
                if ORDER.index(node.module.split(".")[1]) > ORDER.index(owner):
                    upward.append((path.name, node.module))
    assert imports > 100 and not upward


def test_the_generic_networks_trainer_and_sampler_never_mention_digits():
    files = [path for name in ("networks", "training", "inference") for path in (PACKAGE / name).glob("*.py")]
    particular = re.compile(r'glyph|digit|mnist|tracks|sbmg|"math"', re.IGNORECASE)
    assert len(files) > 20 and not [path.name for path in files if particular.search(path.read_text(encoding="utf-8"))]
