"""A library whose names and paths would act on a careless reader."""

FORMULAS = ["=SUM(A1)", "+1+1", "-1+1", "@SUM(A1)"]
PUNCTUATED = ['comma,"quote"', "bar|bar", "`tick`<b>bold</b>", "[link](target)", "größe",
              "</script><script>alert(1)</script>", "<!--<script>", "<img src=x onerror=alert(1)>",
              "a&search=b#c%41+d", "__proto__"]
UNPRINTABLE = [b"escape\x1b[31m", b"two\nlines", b"back\rspace\x08", b"bad\xff\xfe",
               *(name.encode() for name in ["turn\u202eround", "control\u009b31m", "line\u2028end",
                                            "isolate\u2067me", "mark\u200fright"])]
NAMES = [*(name.encode() for name in [*FORMULAS, *PUNCTUATED, "semicolon;=1+1;"]), *UNPRINTABLE]


def build_hostile(project):
    """Two units with equal tables, so that each name is in findings too. No compiler takes such
    names, so placeholders of their length are replaced in the linked file."""
    placeholders = [f"Q{chr(ord('a') + index)}".ljust(len(name), "Z")
                    for index, name in enumerate(NAMES)]
    header = "".join(f"__attribute__((used)) static const int {name}[999] = {{{index + 1}}};\n"
                     for index, name in enumerate(placeholders))
    folder = "`<b>|\x1b[31m www.example.com "
    sources = {f"{folder}/{name}": '#include "tables.h"' for name in ("a.c", "b`<b>.c")}
    project.write({**sources, f"{folder}/tables.h": header})
    contents = project.build("plain", "gcc -g -shared", *sources).read_bytes()
    for placeholder, name in zip(placeholders, NAMES):
        contents = contents.replace(placeholder.encode() + b"\0", name + b"\0")
    return project.write({"<b>hostile\x1b": contents}) / "<b>hostile\x1b"
