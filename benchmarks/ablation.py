"""The ablation: python benchmarks/ablation.py [--minutes=5] [--seeds=2] [--out=runs/ablation]

Each variant trains for the same minutes of CPU time. Running it again resumes. It writes table.md and plot.png.
"""

import argparse
import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.pyplot as plt
import processes

VARIANTS = {
    "baseline": "--preset=sbmg",
    "no encoder": "--preset=sbmg --reconstruction_weight=0",
    "normal noise for the prior": "--preset=sbmg --prior_weight=0",
    "no clip critic": "--preset=sbmg --clip_weight=0",
    "no look map": "--preset=sbmg --slot_size=0",
    "no frame critic": "--preset=sbmg --frame_weight=0",
    "no matching loss": "--preset=sbmg --match_weight=0",
    "no LSTM encoder": "--preset=sbmg --text_encoder=mean",
    "no conditioning augmentation": "--preset=sbmg --condition_width=0",
    "no memory": "--preset=sbmg --memory_stages=0",
    "Wasserstein": "--preset=sbmg --loss=wasserstein --penalty_weight=10 --penalty_every=4",
    "half the width": "--preset=sbmg --widths=32,16,16,16,16,8 --word_width=16",
    "ELU": "--preset=sbmg --activation=elu",
    "the paper's recipe": "--preset=paper_sbmg --batch_size=8 --checkpoint_every=50",
    "layered": "--preset=sbmg_layered --noholdout",
}
COLUMNS = {
    "steps": ".0f",
    "caption_accuracy": ".1%",
    "variety": ".2f",
    "spread": ".2f",
    "drift": ".1f",
    "fid": ".3f",
    "fid2vid": ".1f",
}
ONE_THREAD = dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"), "1")


def ddgan(*argv: str) -> str:
    return processes.run([*processes.DDGAN, *argv], environment=ONE_THREAD).output


def run(out: Path, name: str, seed: int, minutes: float) -> Path:
    folder = out / f"{'-'.join(name.lower().replace(chr(39), '').split())}-{seed}"
    if not (folder / "scores.json").exists():
        ddgan(
            "train",
            *VARIANTS[name].split(),
            f"--seed={seed}",
            f"--max_minutes={minutes}",
            "--clock=cpu",
            f"--data_dir={out / 'data'}",
            f"--run_dir={folder}",
        )
        scores = ddgan("evaluate", f"--model={folder / 'latest.npz'}", "--samples=1000", "--json")
        (folder / "scores.json").write_text(scores, encoding="utf-8")
    return folder


def span(values: list[float | None], style: str) -> str:
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys(format(value, style) for value in (min(known), max(known)))) if known else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not (options.out / "data").exists():
        ddgan("dataset", "make", "sbmg", f"--out={options.out / 'data'}")
    jobs = list(itertools.product(range(options.seeds), options.only))
    with ThreadPoolExecutor(options.jobs) as pool:
        folders = dict(
            zip(jobs, pool.map(lambda job: run(options.out, job[1], job[0], options.minutes), jobs), strict=True)
        )

    rows = [["Variant", *COLUMNS], ["---"] * (1 + len(COLUMNS))]
    figure, axes = plt.subplots(figsize=(10, 5), layout="constrained")
    for name, colour in zip(options.only, plt.get_cmap("tab20")(range(20)), strict=False):
        runs = [folders[seed, name] for seed in range(options.seeds)]
        scores = [json.loads((folder / "scores.json").read_text(encoding="utf-8")) for folder in runs]
        rows.append([name, *(span([score[column] for score in scores], style) for column, style in COLUMNS.items())])
        for seed, folder in enumerate(runs):
            stats = [json.loads(line) for line in (folder / "stats.jsonl").read_text(encoding="utf-8").splitlines()]
            axes.plot(
                *zip(*((line["minutes"], line["caption_accuracy"]) for line in stats), strict=True),
                ".-",
                color=colour,
                label=None if seed else name,
            )
    axes.set(xlabel="minutes of one core", ylabel="validation caption accuracy", ylim=(0, 1.02))
    figure.legend(loc="outside right upper")
    figure.savefig(options.out / "plot.png", dpi=90)
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    (options.out / "table.md").write_text(table + "\n", encoding="utf-8")
    print(table)


if __name__ == "__main__":
    main()
