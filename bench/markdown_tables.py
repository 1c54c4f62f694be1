"""Tables and their figures, as Markdown."""

from collections.abc import Iterable


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):.9f}".rstrip("0").rstrip(".")


def ratio(lead: float | None) -> str:
    """A loss is in bold."""
    return "" if lead is None else figure(lead) if round(lead, 2) >= 1 else f"**{lead:.2f}**"
