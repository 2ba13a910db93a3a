"""Tables for the manual, as the commands that measure print them."""

from collections.abc import Iterable, Sequence


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], figures: int = 0
) -> str:
    """The last `figures` columns are aligned to the right."""
    rule = ["---"] * (len(header) - figures) + ["--:"] * figures
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in [header, rule, *rows])
