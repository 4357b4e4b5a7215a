"""Reads README.md, docs/ and `--help`: their examples, code spans, tables and links."""
import functools
import re
from collections import namedtuple

from support import CHECKOUT, run_tare

PAGES = {str(path.relative_to(CHECKOUT)): path.read_text()
         for path in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
# A line of shell that calls tare, and what it gives it.
CALL = re.compile(r"(?:^|&& |\| )tare(?: +(.*)|$)", re.M)

# `output` is what the page shows below the commands.
Example = namedtuple("Example", "place script output", defaults=[""])


@functools.cache
def help_of(command):
    """An empty command stands for `tare FILE`."""
    return run_tare(*command.split(), "--help").stdout


def commands():
    return ["", *re.findall(r"^  (\w+) ", help_of("").partition("Subcommands:")[2]
                            .partition("\n\n")[0], re.M)]


def options_of(command):
    """Each long option, with its short form or an empty string."""
    return {name: short for short, name
            in re.findall(r"^  (?:(-\w),)?(--[a-z-]+)", help_of(command), re.M)}


def choices_of(command):
    """The options that take one of several names, with those."""
    text = help_of(command)
    found = (re.findall(r"^  (--[a-z-]+) ([a-z]+(?:\|[a-z]+)+)", text, re.M)
             + re.findall(r"^  (--[a-z-]+) NAME\[,[^:]*: (.*)", text, re.M))
    return {option: set(re.split(r"\||, ", names)) for option, names in found}


def prose_of(page):
    return FENCE.sub("", PAGES[page])


def spans_in(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def tables_in(page):
    """Each as its rows of cells, the first of which is the header."""
    return [[[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
             for row in table.splitlines() if not row.startswith("|--")]
            for table in re.findall(r"(?:^\|.*\n)+", prose_of(page), re.M)]


def anchors_of(path):
    """As GitHub makes them of headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text()), re.M)}


def blocks(language):
    return [text for page in PAGES.values()
            for kind, text in FENCE.findall(page) if kind == language]


def examples_in_block(page, language, text):
    if language == "yaml":
        return [Example(page, line) for line in re.findall(r"(?:run:|-) (tare .*)", text)]
    lines = text.splitlines()
    prompted = [line[2:] for line in lines if line.startswith("$ ")]
    shown = [line for line in lines if prompted and not line.startswith("$ ")]
    script = "\n".join(prompted or lines)
    return [Example(page, script, "\n".join(shown))] if CALL.search(script) else []


def help_examples(command):
    return [Example(f"tare {command} --help".replace("  ", " "), line.strip())
            for line in help_of(command).partition("Example:\n")[2].splitlines() if line.strip()]


def examples():
    """Those of `--help`, of code blocks, and of code in the text. Each script comes once."""
    found = [example for command in commands() for example in help_examples(command)]
    found += [example for page, text in PAGES.items() for block in FENCE.findall(text)
              for example in examples_in_block(page, *block)]
    found += [Example(page, span.replace(r"\|", "|")) for page in PAGES
              for span in spans_in(prose_of(page)) if span.startswith("tare ")]
    distinct = {}
    for example in found:
        distinct.setdefault((example.script, example.output), example)
    return list(distinct.values())
