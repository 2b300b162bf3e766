import ast

from helpers import ROOT

# A package imports only from those before it.
ORDER = "errors files config archive text media data networks inference evaluation training serving web cli".split()


def test_imports_point_one_way():
    upward, imports = [], 0
    for path in (ROOT / "ddgan_tf").rglob("*.py"):
        owner = path.relative_to(ROOT / "ddgan_tf").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if owner in ORDER and isinstance(node, ast.ImportFrom) and node.module.startswith("ddgan_tf."):
                imports += 1
                if ORDER.index(node.module.split(".")[1]) > ORDER.index(owner):
                    upward.append((path.name, node.module))
    assert imports > 100 and not upward
