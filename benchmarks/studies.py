"""What the studies share: their command lines, and their use of every core."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor

import bnpfast as bnp

PAPERS_PRIOR = bnp.Mixture(z=bnp.Beta(1, 1))
WORKERS = os.cpu_count()


def study_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--model",
        type=lambda expression: eval(expression, {"bnp": bnp}),
        default="bnp.Mixture()",
        help="a Python expression, such as 'bnp.Mixture(z=0.5)'",
    )
    parser.add_argument("--seed", type=int, default=0, help="0 gives the benchmark's own samples")
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="the names that contain any TEXT")
    parser.add_argument("--workers", type=int, default=WORKERS, help="processes")
    return parser


def chosen(names, texts):
    found = [name for name in names if not texts or any(text in name for text in texts)]
    if not found:
        raise SystemExit(f"--only matches none of: {'; '.join(names)}")
    return found


def in_parallel(function, names, workers):
    """Yield each name with its result, in order. No result depends on the number of workers."""
    with ProcessPoolExecutor(workers) as executor:
        yield from zip(names, executor.map(function, names), strict=True)
