"""Times rowhaul beside its peers, prints the results and adds them to build/bench.json."""

import argparse
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from bench import page
from bench.cases import CASES, GROUPS
from bench.lab import Lab
from bench.report import save, table_lines
from bench.runner import Pace, Result, run_trial
from bench.trial import Contender
from harness.servers import ROOT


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
    known = f"{', '.join(CASES)}, and the groups {', '.join(GROUPS)}"
    add("cases", nargs="*", metavar="CASE", help=f"default: all; there are {known}")
    add("--rows", type=at_least(1000), default=2_000_000, metavar="N", help="default: %(default)s")
    add("--rounds", type=at_least(1), metavar="N", help="default: 5, 3 or 1, by case")
    add("--only", default="*", metavar="A,B", help="contenders to run; globs such as 'rowhaul*'")
    add("--peers", default="*", metavar="A,B", help="other makers' tools to run, or none")
    limit = "stop a peer after this long; default: %(default)s"
    add("--limit", type=at_least(1), default=300, metavar="SECONDS", help=limit)
    add("--thorough", action="store_true", help="give slow contenders every round, to their end")
    add("--results", type=Path, default=ROOT / "build/bench.json", metavar="FILE")
    add("--page", action="store_true", help="put the saved results into docs/benchmarks.md")
    arguments = parser.parse_args()
    arguments.cases = [case for name in arguments.cases for case in GROUPS.get(name, [name])]
    if unknown := [case for case in arguments.cases if case not in CASES]:
        parser.error(f"no case {', '.join(unknown)}; there are {known}")
    if arguments.page and not arguments.results.exists():
        parser.error(f"there is no {arguments.results}; run some cases first")
    return arguments


def is_chosen(contender: Contender, arguments: argparse.Namespace) -> bool:
    def among(patterns: str) -> bool:
        return any(fnmatchcase(contender.name, pattern) for pattern in patterns.split(","))

    return among(arguments.only) and (not contender.peer or among(arguments.peers))


def run_case(lab: Lab, case: str, arguments: argparse.Namespace) -> Result | None:
    trial = CASES[case](lab)
    chosen = [contender for contender in trial.contenders if is_chosen(contender, arguments)]
    if not chosen:
        names = ", ".join(contender.name for contender in trial.contenders)
        print(f"{case}: --only and --peers leave none of {names}", file=sys.stderr)
        return None
    rounds = arguments.rounds if arguments.rounds and trial.timed else trial.rounds
    pace = Pace(arguments.limit, arguments.thorough)
    return run_trial(lab, case, replace(trial, contenders=chosen, rounds=rounds), pace)


def main() -> int:
    arguments = parse_arguments()
    if arguments.page:
        page.publish(arguments.results, ROOT / "docs/benchmarks.md")
        return 0
    # Unwind on SIGTERM too, so that the servers stop and their folders go.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results: list[Result] = []
    with ExitStack() as cleanup:
        lab = Lab(cleanup, arguments.rows)
        for case in dict.fromkeys(arguments.cases or CASES):
            if result := run_case(lab, case, arguments):
                results.append(result)
                save(result, arguments.results)
                print("", *table_lines(result), sep="\n", flush=True)
    if not results:
        return 2
    return int(any(name.startswith("rowhaul") for result in results for name in result.failed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
