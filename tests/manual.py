"""The manual's pages, taken apart into examples, commands and links."""

import itertools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Example:
    language: str
    text: str
    runs: bool
    """False after a comment such as `<!-- Not run: it needs devices. -->`."""

    @property
    def file(self):
        """Its name, if its first line gives one."""
        found = re.match(r"# ([\w-]+\.(yaml|py))\b", self.text)
        return found and found[1]

    @property
    def commands(self):
        """Each line, without its prompt, and as words."""
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        lines = [re.sub(r"^\w+\$ +(\w+=\S+ )*", "", line) for line in lines]
        return [(line, words) for line in lines if (words := shlex.split(line, comments=True))]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def examples(page):
    tokens = _tokens(page)
    return [
        Example(token.info, token.content, not before.content.startswith("<!-- Not run:"))
        for before, token in itertools.pairwise(tokens)
        if token.type == "fence"
    ]


def links(page):
    inner = (child for token in _tokens(page) for child in token.children or ())
    return [target for child in inner if (target := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = (tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def pages_with(language):
    return [page for page in PAGES if any(each.language == language for each in examples(page))]
