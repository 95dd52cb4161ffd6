"""The manual's pages, taken apart. docs/developing/development.md says what the words after a fence mean."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

SOURCE = Path(__file__).resolve().parents[2]


@dataclass
class Block:
    place: str
    line: int
    language: str
    marks: dict[str, str]
    text: str


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(SOURCE))
        self.blocks: list[Block] = []
        self.spans: list[str] = []
        self.links: list[str] = []
        self.anchors: set[str] = set()
        self.tabled_flags: list[str] = []

        tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
        first_heading = ""
        for i, token in enumerate(tokens):
            if token.type in ("fence", "code_block"):
                self._add_block(token.info, token.map[0] + 1, token.content)
            if token.type != "inline":
                continue
            spans = [child.content for child in token.children if child.type == "code_inline"]
            self.spans += spans
            self.links += [
                child.attrs[key] for child in token.children for key in ("href", "src") if key in child.attrs
            ]
            opening = tokens[i - 2].type, tokens[i - 1].type
            if opening[1] == "heading_open":
                self.anchors.add(re.sub(r"[^\w -]", "", token.content.lower()).replace(" ", "-"))
            elif opening == ("tr_open", "th_open"):
                first_heading = token.content
            elif opening == ("tr_open", "td_open") and first_heading == "Flag":
                self.tabled_flags += flags_in(" ".join(spans))

    def _add_block(self, info: str, line: int, text: str) -> None:
        language, *words = info.split() or [""]
        marks = {key: value for key, _, value in (word.partition("=") for word in words)}
        if language == "sh" and self.name.startswith("docs/performance/"):
            marks.setdefault("skip", "benchmark")
        self.blocks.append(Block(f"{self.name}:{line}", line, language, marks, text))


def flags_in(text: str) -> list[str]:
    return re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text)


PAGES = [
    Page(path)
    for path in [SOURCE / "README.md", SOURCE / "CONTRIBUTING.md", *sorted(SOURCE.glob("docs/**/*.md"))]
]
CHANGELOG = Page(SOURCE / "CHANGELOG.md")
BLOCKS = [block for page in PAGES for block in page.blocks]
