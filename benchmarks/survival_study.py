"""Coverage and error of a hazard mixture on simulated trials, beside Kaplan-Meier's error.

Each fit is one short chain. Coverage is that of 95% intervals, averaged over a design's five times
and at the worst of them.
"""

from functools import partial

import numpy as np

import bnpfast as bnp
from benchmarks.studies import chosen, in_parallel, study_parser
from benchmarks.survival_designs import DESIGNS, score

TRIALS = 300
FIRST_SEED = 50_000  # the defaults were chosen on other trials
COVERED = ["survival", "difference", "mean difference"]


def run_design(model, trials, seed, name):
    design, scores = DESIGNS[name], []
    for index in range(trials):
        rng = np.random.default_rng([FIRST_SEED + seed, list(DESIGNS).index(name), index])
        trial = design.simulate(rng)
        horizon = max(design.times[-1], trial.time.max())
        run = {"chains": 1, "draws": 400, "thin": 3, "threads": 1, "rng": rng}
        posterior = model.fit(*trial.data, entry=trial.entry, horizon=horizon, **run)
        scores.append(score(design, trial, posterior))
    means = {key: np.mean([it[key] for it in scores], axis=0) for key in scores[0]}
    return {
        **{key: means[key].mean() for key in COVERED},
        **{f"least {key}": means[key].min() for key in COVERED},
        "error": np.divide(*means["errors"]),
        "error of differences": np.divide(*means["errors of differences"]),
    }


def study(model, names, workers, trials=TRIALS, seed=0):
    results = {}
    for name, figures in in_parallel(partial(run_design, model, trials, seed), names, workers):
        results[name] = figures
        print(f"{name}:", ", ".join(f"{key} {it:.3f}" for key, it in figures.items()), flush=True)
    return results


if __name__ == "__main__":
    parser = study_parser(__doc__)
    parser.set_defaults(model=bnp.HazardMixture())
    parser.add_argument("--trials", type=int, default=TRIALS)
    given = parser.parse_args()
    study(given.model, chosen(DESIGNS, given.only), given.workers, given.trials, given.seed)
