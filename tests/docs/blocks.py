"""The fenced blocks of the manual, and how a console block is compared with a real run."""

import re
from dataclasses import dataclass
from pathlib import Path

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]


@dataclass
class Block:
    language: str
    text: str
    place: str  # page:line

    @property
    def file_name(self):
        """The name in a first line such as `# chain.toy`, or None."""
        found = re.match(r"[#;]+ (\S+\.(?:toy|rules))\n", self.text)
        return found and found[1]


def blocks(page):
    text = Path(page).read_text()
    for found in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S):
        line = text.count("\n", 0, found.start()) + 1
        yield Block(found[1], found[2], f"{page}:{line}")


def outside_blocks(page):
    return re.sub(r"^```.*?^```$", "", Path(page).read_text(), flags=re.M | re.S)


def commands(console):
    """Each `$ command`, continued on lines that start with `>`, and the output shown for it."""
    for found in re.finditer(r"^\$ (.*\n(?:>.*\n)*)((?:(?!\$ ).*\n)*)", console, re.M):
        yield re.sub(r"\n> ?", "\n", found[1]), found[2]


def matches(shown, output):
    """Whether `output` is what the manual shows.

    `...` stands for anything within a line, or on a line of its own for any lines. Times and
    ratios stand for any others, and the amount of space between words does not count.
    """
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in _steady_lines(shown)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in _steady_lines(output))) is not None


def _steady_lines(text):
    text = re.sub(r"\b\d+(\.\d+)? ?(ns|us|µs|ms|s)\b", "TIME", text)
    text = re.sub(r"\b\d+(\.\d+)?x\b", "RATIO", text)
    return [" ".join(line.split()) for line in text.splitlines()]
