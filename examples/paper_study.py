"""Repeat the simulation study of Lijoi, Nipoti and Prünster: their Table 1 and three figures.

Run it as ``python -m examples.paper_study [output directory]``.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import bnpfast as bnp
from examples.paper_design import N_COMPONENTS, simulate, true_densities

N_SAMPLES = 20
DRAWS = 2000
MODELS: dict[str, float | bnp.Beta] = {"dependent": bnp.Beta(1, 1), "z = 1": 1}
COLUMNS = ("E[K1]", "E[K2]", "P(K1=7)", "P(K2=3)", "Var K1", "Var K2")
PUBLISHED = {
    "dependent": (7.62, 3.04, 0.56, 0.96, 0.73, 0.04),
    "z = 1": (9.64, 3.12, 0.12, 0.89, 10.02, 0.13),
}
X = np.linspace(-9, 9, 600)


def fit_sample(model: str, seed: int, draws: int = DRAWS) -> bnp.MixturePosterior:
    """Fit one of the `MODELS` to a sample that depends only on the seed."""
    rng = np.random.default_rng(seed)
    y, groups = simulate(rng=rng)
    names = [f"group {group}" for group in groups]
    return bnp.Mixture.from_paper(y, z=MODELS[model]).fit(y, names, draws=draws, rng=rng)


def table_row(posterior: bnp.MixturePosterior) -> NDArray[np.float64]:
    """The `COLUMNS` for one fit. K1 and K2 are the numbers of clusters in the two groups."""
    counts = posterior.draws["n_clusters"].reshape(-1, 2)
    is_right = counts == N_COMPONENTS
    return np.concatenate([counts.mean(axis=0), is_right.mean(axis=0), counts.var(axis=0)])


def print_table(n_samples: int) -> None:
    print("Numbers of clusters in the two groups, which have 7 and 3 components.")
    print(f"The paper's sample is not published, so ours are medians over {n_samples} samples.\n")
    print(_line("", COLUMNS))
    for model, published in PUBLISHED.items():
        ours = np.median([table_row(fit_sample(model, seed)) for seed in range(n_samples)], axis=0)
        for source, row in (("paper", published), ("bnpfast", ours)):
            print(_line(f"{model}, {source}", (f"{value:.2f}" for value in row)), flush=True)


def _line(name: str, cells: Iterable[str]) -> str:
    return name.ljust(20) + "".join(cell.rjust(9) for cell in cells)


def draw_true_densities() -> Figure:
    figure, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
    for group, density in enumerate(true_densities(X), start=1):
        (line,) = ax.plot(X, density, label=f"group {group}")
        ax.fill_between(X, density, color=line.get_color(), alpha=0.15)
    ax.set(title="True densities", xlabel="value", ylabel="density", xlim=X[[0, -1]], ylim=0)
    ax.legend(frameon=False)
    return figure


def draw_cluster_counts(posteriors: dict[str, bnp.MixturePosterior]) -> Figure:
    figure, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
    for offset, (model, posterior) in zip((-0.2, 0.2), posteriors.items(), strict=True):
        counts, times = np.unique(posterior.draws["n_clusters"][..., 0], return_counts=True)
        ax.bar(counts + offset, times / times.sum(), width=0.4, label=model)
    ax.locator_params(axis="x", integer=True)
    ax.set_title(f"Clusters in group 1, which has {N_COMPONENTS[0]} components")
    ax.set(xlabel="$K_1$", ylabel="posterior probability")
    ax.legend(frameon=False)
    return figure


def draw_estimates(posterior: bnp.MixturePosterior) -> Figure:
    figure, axes = plt.subplots(2, figsize=(7, 5.5), sharex=True, layout="constrained")
    posterior.plot(X, ax=axes)
    for ax, density in zip(axes, true_densities(X), strict=True):
        ax.plot(X, density, ":", color="black", linewidth=1, label="truth")
        ax.label_outer()
    axes[0].get_legend().remove()
    entries = axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=5, frameon=False, fontsize="small")
    return figure


def save_figures(directory: Path) -> None:
    """The figures show the first of the samples."""
    posteriors = {model: fit_sample(model, seed=0) for model in MODELS}
    with plt.rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        figures = {
            "true_densities.png": draw_true_densities(),
            "cluster_counts.png": draw_cluster_counts(posteriors),
            "estimates.png": draw_estimates(posteriors["dependent"]),
        }
    for name, figure in figures.items():
        figure.savefig(directory / name, dpi=150)
        plt.close(figure)
        print(f"Saved {directory / name}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Repeat the paper's simulation study.")
    parser.add_argument("output", nargs="?", type=Path, default=Path("demo-output"))
    parser.add_argument("--samples", type=int, default=N_SAMPLES, help="samples for the table")
    options = parser.parse_args(arguments)
    if options.samples < 1:
        parser.error(f"--samples is {options.samples}; give at least 1")
    options.output.mkdir(parents=True, exist_ok=True)
    print_table(options.samples)
    print()
    save_figures(options.output)


if __name__ == "__main__":
    main()
