"""Reads the data in an HTML report, apart from the viewer, so that tests can check each alone."""
import base64
import itertools
import json
import re
import zlib
from collections import defaultdict

from support import run_tare


class Page:
    def __init__(self, *args, **options):
        self.html = run_tare(*args, "--format", "html", **options).stdout
        self.parts = {name: zlib.decompress(base64.b64decode(data))
                      for name, data in re.findall(r'data-part="([\w.]+)">([^<]*)<', self.html)}
        self.about = json.loads(self.parts["about"])
        self.waste = json.loads(self.parts.get("waste", "null"))

    def lines(self, name):
        return self.parts[name].decode().split("\n")[:-1]

    def numbers(self, name):
        return [sum((byte & 0x7f) << 7 * index for index, byte in enumerate(number))
                for number in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", self.parts[name])]

    def labels(self, table, view):
        names = self.lines(f"names.{view}")
        steps = (step >> 1 ^ -(step & 1) for step in self.numbers(f"{table}.{view}"))
        return [names[index] for index in itertools.accumulate(steps)]

    def entry_labels(self, view):
        if f"spot.{view}" in self.parts:
            labels = self.labels("spot", view)
            return [labels[spot] for spot in self.numbers("entry.spot")]
        return [label for label, count in zip(self.labels("item", view),
                                              self.numbers("entry.counts")) for _ in range(count)]

    def sums(self, view, side=0):
        """{label: (file, memory)}. Sides are cost, waste and layout, or in a diff the builds."""
        return sum_by_name(
            (label, file, file if memory == 1 else max(memory - 1, 0)) for label, file, memory
            in zip(self.entry_labels(view), self.numbers(f"entry.file.{side}"),
                   self.numbers(f"entry.memory.{side}"), strict=True))

    def total(self, side=0):
        sums = self.sums("input", side).values()
        return sum(file for file, _ in sums), sum(memory for _, memory in sums)

    def keeping(self):
        """For each definition: its name, its chain, its root's reason and its retained bytes."""
        names = self.labels("item", "symbol")
        retained = self.numbers("retained.file")
        told = [*range(len(retained)), *self.numbers("link.item")]
        previous, reason = self.numbers("link.previous"), self.numbers("link.reason")
        reasons = [None, *self.lines("reasons")]
        for item in itertools.compress(itertools.count(), self.numbers("symbol.defined")):
            links = [item]
            while previous[links[0]]:
                links.insert(0, previous[links[0]] - 1)
            yield (names[item], [names[told[link]] for link in links], reasons[reason[links[0]]],
                   retained[item])


def sum_by_name(rows):
    """Sums (name, file, memory), and drops what has no bytes."""
    sums = defaultdict(lambda: (0, 0))
    for name, file, memory in rows:
        sums[name] = sums[name][0] + file, sums[name][1] + memory
    return {name: sizes for name, sizes in sums.items() if sizes != (0, 0)}
