"""The race as a small SVG: a panel of bars for each route, the fastest first."""

from collections.abc import Iterator, Mapping

COLUMNS = 3
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 280, 68, 150, 18
# The longest bar, in times the fastest. Beyond it a bar is cut, so that close results stay apart.
SPAN = 5
# These read on white and on near-black, so the image needs no background and no theme.
INK, OURS, PEER = "#777f89", "#2f81f7", "#8b949e"
NOT_TOOLS = ("pipe", "floor")
LEGEND = (
    "Seconds; shorter is better.",
    "Each route has its own scale.",
    f"A broken bar is over {SPAN} times the shortest.",
    "Outlines are not tools: a hand-made pipe,",
    "and what the servers alone need.",
)


def draw(routes: Mapping[str, Mapping[str, float]]) -> str:
    panels = [list(panel(case, seconds)) for case, seconds in routes.items()]
    panels.append([text(0, 2 + row, line) for row, line in enumerate(LEGEND)])
    height = ROW_HEIGHT * (max(len(LEGEND), *map(len, routes.values())) + 2)
    groups = [
        f'<g transform="translate({i % COLUMNS * PANEL_WIDTH},{i // COLUMNS * height})">\n'
        + "\n".join(shapes)
        + "\n</g>\n"
        for i, shapes in enumerate(panels)
    ]
    size = f'width="{COLUMNS * PANEL_WIDTH}" height="{-(-len(panels) // COLUMNS) * height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'font-size="12" fill="{INK}" role="img">\n'
        f"<title>Seconds to copy one table, for each route and tool</title>\n"
        f"{''.join(groups)}</svg>\n"
    )


def panel(case: str, seconds: Mapping[str, float]) -> Iterator[str]:
    yield text(0, 0, case, 'font-weight="bold" font-size="14"')
    full = SPAN * min(seconds.values())
    for row, (name, time) in enumerate(sorted(seconds.items(), key=lambda item: item[1]), 1):
        style = f'fill="{OURS}" font-weight="bold"' if name == "rowhaul" else ""
        width = BAR_WIDTH * min(time / full, 1)
        yield text(LABEL_WIDTH - 6, row, name, f'text-anchor="end" {style}')
        pieces = [(0, width)] if time <= full else [(0, width - 12), (width - 8, 8)]
        for start, length in pieces:
            place = f'x="{LABEL_WIDTH + start:.0f}" y="{row * ROW_HEIGHT + 4}"'
            yield f'<rect {place} width="{length:.1f}" height="12" {paint(name)}/>'
        yield text(LABEL_WIDTH + width + 5, row, f"{time:.{2 if time < 10 else 1}f}", style)


def paint(name: str) -> str:
    if name in NOT_TOOLS:
        return f'fill="none" stroke="{PEER}"'
    return f'fill="{OURS if name == "rowhaul" else PEER}"'


def text(x: float, row: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{row * ROW_HEIGHT + 14}" {style}'.rstrip() + f">{words}</text>"
