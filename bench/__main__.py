"""Times rowhaul beside its peers, prints the results and writes them to build/bench.json."""

import argparse
import json
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase

from bench.cases import CASES
from bench.lab import Lab
from bench.report import as_json, table_lines
from bench.runner import Result, run_trial
from harness.servers import ROOT

OUTPUT = ROOT / "build/bench.json"


def at_least(minimum: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="ROWHAUL_BINARY names another rowhaul to time. The exit code is 1 if rowhaul "
        "failed or left wrong rows; a missed goal is only reported.",
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    add("--rows", type=at_least(1000), default=2_000_000, metavar="N", help="default: %(default)s")
    add("--rounds", type=at_least(1), metavar="N", help="default: 3, and 1 for memory")
    add("--only", default="*", metavar="A,B", help="contenders to run; globs such as 'rowhaul*'")
    arguments = parser.parse_args()
    if unknown := [case for case in arguments.cases if case not in CASES]:
        parser.error(f"no case {', '.join(unknown)}; there are {', '.join(CASES)}")
    return arguments


def run_case(lab: Lab, case: str, patterns: list[str], rounds: int | None) -> Result | None:
    trial = CASES[case](lab)
    chosen = [c for c in trial.contenders if any(fnmatchcase(c.name, p) for p in patterns)]
    if not chosen:
        names = ", ".join(contender.name for contender in trial.contenders)
        print(f"{case}: --only matches none of {names}", file=sys.stderr)
        return None
    return run_trial(lab, case, replace(trial, contenders=chosen, rounds=rounds or trial.rounds))


def main() -> int:
    arguments = parse_arguments()
    # Unwind on SIGTERM too, so that the servers stop and their folders go.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    OUTPUT.parent.mkdir(exist_ok=True)
    results: list[Result] = []
    with ExitStack() as cleanup:
        lab = Lab(cleanup, arguments.rows)
        for case in arguments.cases or CASES:
            if result := run_case(lab, case, arguments.only.split(","), arguments.rounds):
                results.append(result)
                OUTPUT.write_text(json.dumps([as_json(r) for r in results], indent=2) + "\n")
    for result in results:
        print("", *table_lines(result), sep="\n")
    if not results:
        return 2
    return int(any(name.startswith("rowhaul") for result in results for name in result.failed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
