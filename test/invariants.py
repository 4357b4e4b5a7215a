"""Checks that hold for any input, shared by the tests of real, generated and damaged files."""
from support import read_sections, read_segments, sizes, total


def memory_size(path):
    segments = read_segments(path)
    if segments:
        return sum(segment.memory_size for segment in segments)
    return sum(section.size for section in read_sections(path) if "A" in section.flags)


def merged(spans):
    """Joins the spans that touch. None may overlap."""
    result = []
    for start, length in sorted(spans):
        assert not result or result[-1][1] <= start, f"two ranges hold {start:#x}"
        if result and result[-1][1] == start:
            result[-1][1] += length
        else:
            result.append([start, start + length])
    return result


def check_file_is_tiled(runs, path):
    stored = [(run["offset"], run["file_bytes"]) for run in runs if run["file_bytes"]]
    assert merged(stored) == [[0, path.stat().st_size]]


def check_ranges_tile(runs, path):
    assert all(run["bytes"] == max(sizes(run)) > 0 for run in runs)
    assert total(runs) == (path.stat().st_size, memory_size(path))
    check_file_is_tiled(runs, path)
    loaded = [(run["address"], run["memory_bytes"]) for run in runs if run["address"] is not None]
    assert merged(loaded) == merged((segment.address, segment.memory_size)
                                    for segment in read_segments(path) if segment.memory_size)


def check_rows_sum(parent):
    assert total(parent["rows"]) == sizes(parent), parent.get("name", "the total")
    for row in parent["rows"]:
        if "rows" in row:
            check_rows_sum(row)
