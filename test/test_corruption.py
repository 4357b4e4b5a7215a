"""Whatever is done to a valid file, tare gives an answer that adds up, or one line of refusal."""
import json
import random
import struct

import pytest

from invariants import check_file_is_tiled, check_rows_sum
from support import read_sections, run_tare, tare_error

NAMES = ["pie", "clang", "packed", "stripped", "no-sections", "object", "archive", "powerpc", "arm",
         "riscv64-object", "compressed"]
COMMANDS = [["size", "--by", "unit,inline,template"], ["size", "--ranges"], ["waste"]]
EDGE_VALUES = [0, 1, 0x7f, 0x80, 0xff, 0xffff, 1 << 31, (1 << 32) - 1, 1 << 63, (1 << 64) - 1]
ROUNDS = 40


@pytest.fixture(params=NAMES)
def original(request, samples, project):
    if request.param != "compressed":
        return samples[request.param]
    project.run("llvm-objcopy-19 --compress-debug-sections=zstd", samples["pie"], "compressed")
    return project / "compressed"


def regions_of(path):
    """Most of a small file is padding, so damage is aimed at each part that has a meaning."""
    size = path.stat().st_size
    sections = [] if path.name == "archive" else read_sections(path)
    headers = [(0, 64), (64, 600), (max(size - 2000, 0), 2000), (0, size)]
    return 4 * headers + [(section.offset, section.size) for section in sections
                          if section.size and section.type != "NOBITS"]


def corrupt(rng, contents, regions):
    damaged = bytearray(contents)
    for _ in range(rng.choice([1, 2, 4, 16])):
        start, length = rng.choice(regions)
        width = rng.choice([1, 2, 4, 8])
        value = rng.choice([rng.choice(EDGE_VALUES), rng.getrandbits(64), rng.randrange(64)])
        offset = min(start + rng.randrange(length) // width * width, len(contents) - width)
        damaged[offset:offset + width] = struct.pack("<Q", value)[:width]
    return bytes(damaged)


def check_survives(path):
    for command in COMMANDS:
        result = run_tare(*command, path, "--format", "json", "-n", 0, status=None)
        assert result.returncode in (0, 2), f"{command} {path}: {result.stderr}"
        if result.returncode == 2:
            assert result.stderr.count("\n") == 1 and str(path) in result.stderr, result.stderr
            continue
        document = json.loads(result.stdout)
        if "rows" in document:
            check_rows_sum(document)
            assert document["file_bytes"] == path.stat().st_size, path
        elif "ranges" in document:
            check_file_is_tiled(document["ranges"], path)


def test_corrupted_file_never_crashes(original, project):
    contents, regions = original.read_bytes(), regions_of(original)
    for seed in range(ROUNDS):
        project.write({f"seed{seed}": corrupt(random.Random(f"{original.name} {seed}"), contents,
                                              regions)})
        check_survives(project / f"seed{seed}")


def test_truncated_file_never_crashes(original, project):
    contents, rng = original.read_bytes(), random.Random(original.name)
    for length in [4, 17, 63, 64, *rng.sample(range(len(contents)), 6)]:
        project.write({f"first{length}": contents[:length]})
        check_survives(project / f"first{length}")


@pytest.mark.parametrize("name", ["pie", "object", "powerpc", "archive"])
@pytest.mark.parametrize("length", [30, 1000, -9])
def test_truncated_file_is_refused_as_truncated(samples, project, name, length):
    project.write({"cut": samples[name].read_bytes()[:length]})
    assert "truncated" in tare_error(project / "cut").partition("cut: ")[2]
