"""The long calibration: `make calibrate`, or with CASE=text only the cases so named."""

import argparse
import sys
import time

import numpy as np

from tests.calibration.cases import CASES
from tests.calibration.ranks import FALSE_ALARM_RATE, alarms, draw_ranks, memory, p_values

ROW = "{:<27}{:>7}{:>7}{:>8}{:>8}  {}"


def calibrate(name, seed):
    """Prints the case's row, and the true values' ranks behind each alarm."""
    case, started = CASES[name], time.process_time()
    ranks = draw_ranks(case.design, case.long, f"{name} {seed}")
    found, seconds = p_values(ranks), time.process_time() - started
    worst = min(found, key=found.get)
    figures = f"{memory(ranks):.2f}", f"{seconds:.0f}", f"{found[worst]:.1e}, {worst}"
    print(ROW.format(name, case.long, len(found), *figures), flush=True)
    raised = alarms(found, len(CASES))
    for test, p in raised.items():
        histogram = np.bincount(ranks[test.partition(" of ")[2]][:, 0])
        print(f"  FAILED: {test} has p = {p:.1e} and ranks {histogram}")
    return not raised


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", default="", help="text in the names of the cases to run")
    parser.add_argument("--seed", default="0", help="another one gives independent trials")
    arguments = parser.parse_args()
    if not (names := [name for name in CASES if arguments.case in name]):
        parser.error(f"no case has {arguments.case!r} in its name; they are {list(CASES)}")
    print(ROW.format("Case", "Trials", "Tests", "Memory", "CPU s", "Smallest p"))
    failed = [name for name in names if not calibrate(name, arguments.seed)]
    print(f"Failed: {failed or 'none'}, at a false-alarm rate of {FALSE_ALARM_RATE:g} in all")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
