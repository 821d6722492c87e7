"""The race's tables and chart in docs/benchmarks.md, from the saved results."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bench import chart
from bench.cases import AWKWARD, ROUTES, SCALE, SHAPES
from bench.peers import PEERS

type Entry = dict[str, Any]

TOOLS = ["rowhaul", *(peer.name for peer in PEERS)]
CONTENDERS = [*TOOLS, "pipe", "floor"]
START, END = "<!-- Written by ./dev bench --page -->", "<!-- End of what --page writes -->"


def publish(results: Path, page: Path) -> None:
    """Prints the tables, puts them between the page's two marks, and draws the chart beside it."""
    saved = {entry["case"]: entry for entry in json.loads(results.read_text())}
    routes, shapes, scale, awkward = (
        [saved[case] for case in group if case in saved]
        for group in (ROUTES, SHAPES, SCALE, AWKWARD)
    )
    sections = {
        "Routes": [*grid(routes, seconds), *goals(routes)],
        "Shapes": [*grid(shapes, seconds), *goals(shapes)],
        "Client CPU, microseconds a row": grid(routes, cpu_for_a_row),
        "Peak memory, MiB": grid(routes, peak_memory),
        "Distance and growth": [*runs(scale), *goals(scale)],
        "Types and values that the timed copies change": remarks([*routes, *shapes], "notes"),
        "Awkward values that a tool bends or fails on": remarks(awkward, "notes"),
        "Failures": remarks([*routes, *shapes, *scale, *awkward], "failed"),
    }
    lines = [
        line for title, body in sections.items() if body for line in (f"### {title}", "", *body)
    ]
    print(tables := "\n".join(lines))
    before, rest = page.read_text().split(START)
    page.write_text(f"{before}{START}\n\n{tables}\n{END}{rest.split(END)[1]}")
    if timed := {entry["case"]: entry["seconds"] for entry in routes if entry["seconds"]}:
        page.with_suffix(".svg").write_text(chart.draw(timed))


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    body = list(map(line, rows))
    return [line(head), "|" + "---|" * len(head), *body, ""] if body else []


def grid(entries: Sequence[Entry], figure: Callable[[Entry, str], str]) -> list[str]:
    """A column for each case and a row for each contender; no route leaves a cell empty."""

    def cell(entry: Entry, name: str) -> str:
        if name in entry["failed"]:
            return time_limit(entry["failed"][name]) or "failed"
        return figure(entry, name) if name in entry["seconds"] else ""

    cells = {name: [cell(entry, name) for entry in entries] for name in CONTENDERS}
    rows = [[name, *row] for name, row in cells.items() if any(row)]
    sizes = ["Rows", *(f"{max(entry['rows'].values(), default=0):,}" for entry in entries)]
    head = ["", *(f"`{entry['case']}`" for entry in entries)]
    return table(head, [sizes, *rows] if rows and figure is seconds else rows)


def time_limit(reason: str) -> str | None:
    return reason.replace("stopped after", "over") if reason.startswith("stopped after") else None


def seconds(entry: Entry, name: str) -> str:
    """The fastest tool is bold, and a single run has a dagger."""
    times = entry["seconds"]
    text = f"{times[name]:.2f} s" + ("†" if len(entry["rounds"][name]) == 1 else "")
    fastest = min((tool for tool in TOOLS if tool in times), key=times.get, default=None)
    return f"**{text}**" if name == fastest else text


def cpu_for_a_row(entry: Entry, name: str) -> str:
    return f"{entry['cpu_seconds'][name] / entry['rows'][name] * 1e6:.2f}"


def peak_memory(entry: Entry, name: str) -> str:
    return f"{entry['peak_mib'][name]:,.0f}"


def goals(entries: Sequence[Entry]) -> list[str]:
    """A row for each goal; limits that differ by case are given in the cells."""
    found: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        for goal in entry["goals"]:
            found[goal["goal"]][entry["case"]] = goal

    def row(label: str, by_case: dict[str, Entry]) -> Iterator[str]:
        shared = len(bounds := set(map(bound, by_case.values()))) == 1
        yield f"{label}: {bounds.pop()}" if shared else label
        for entry in entries:
            if goal := by_case.get(entry["case"]):
                limit = "" if shared else f" ({bound(goal)})"
                yield f"{goal['value']:.2f}{limit}{'' if goal['met'] else ', **missed**'}"
            else:
                yield ""

    head = ["Goal", *(f"`{entry['case']}`" for entry in entries)]
    return table(head, (list(row(label, by_case)) for label, by_case in found.items()))


def bound(goal: Entry) -> str:
    return (
        f"at least {goal['at_least']:g}" if "at_least" in goal else f"at most {goal['at_most']:g}"
    )


def runs(entries: Sequence[Entry]) -> list[str]:
    rows = (
        [
            f"`{e['case']}`",
            name,
            f"{e['rows'][name]:,}",
            seconds(e, name).strip("*"),
            peak_memory(e, name),
        ]
        for e in entries
        for name in e["seconds"]
    )
    return table(["Case", "Run", "Rows", "Time", "Peak MiB"], rows)


def remarks(entries: Sequence[Entry], field: str) -> list[str]:
    """Cases in which a tool has the same remark share a row."""
    cases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for entry in entries:
        for name, remark in entry[field].items():
            text = remark if isinstance(remark, str) else "; ".join(remark)
            if text and not time_limit(text):
                cases[name, text].append(f"`{entry['case']}`")
    rows = ([name, ", ".join(cases[name, text]), text] for name, text in sorted(cases))
    return table(["Tool", "Cases", "What happens"], rows)
