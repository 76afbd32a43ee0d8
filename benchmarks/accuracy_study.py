"""Scores any model's densities as test_accuracy.py does: python -m benchmarks.accuracy_study."""

import warnings
from functools import partial

import bnpfast as bnp
from benchmarks.scoring import related_cases, score, similar_cases, unrelated_cases
from benchmarks.studies import chosen, in_parallel, study_parser
from benchmarks.test_accuracy import SEED

CASES = {"related": related_cases, "similar": similar_cases, "unrelated": unrelated_cases}
SHORT_RUN = {"chains": 2, "draws": 500, "thin": 4}


def score_kind(kind, options):
    fit = partial(options.model.fit, threads=1, **(SHORT_RUN if options.short else {}))
    with warnings.catch_warnings(action="ignore", category=bnp.ConvergenceWarning):
        return score(fit, CASES[kind](SEED + options.seed)[: options.cases])


def main():
    parser = study_parser(__doc__)
    parser.add_argument("--short", action="store_true", help="fixed short runs, not converged ones")
    parser.add_argument("--cases", type=int, help="data sets of each kind; all by default")
    options = parser.parse_args()
    kinds = chosen(CASES, options.only)
    for kind, figures in in_parallel(partial(score_kind, options=options), kinds, options.workers):
        print(f"{kind:10}", *(f"{name} {value:.3f} " for name, value in figures.items()))


if __name__ == "__main__":
    main()
