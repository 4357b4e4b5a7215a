"""Writes pages, each beside the JSON that it must agree with, and has web/test drive them."""
import json
import subprocess

from hostile import build_hostile
from support import CHECKOUT, ENVIRONMENT, HANG_SECONDS, run_tare, tare_json

SHOP = {
    "include/rates.h": """
        // Every unit that includes this gets a copy.
        static const int rates[600] = {7, 19};
    """,
    "src/cart/total.cpp": """
        #include "../../include/rates.h"
        namespace shop {
        struct Cart { int items; int total(int) const; };
        const char *const labels[] = {"net", "gross"};
        int Cart::total(int at) const { return rates[at] * items + labels[at & 1][0]; }
        int checkout(int at) { return Cart{at}.total(at); }
        }
    """,
    "src/main.cpp": """
        #include "../include/rates.h"
        namespace shop { int checkout(int); }
        char scratch[40000];
        int prices[PRICES] = {1};
        int forgotten[700] = {2};
        #ifdef NEWER
        int coupons[900] = {3};
        #else
        int stamps[1200] = {4};
        #endif
        int main(int at, char **) { return shop::checkout(at) + rates[at] + prices[scratch[at]]; }
    """,
    "src/many.cpp": "".join(f"char small{index}[{index + 1}] = {{1}};\n" for index in range(150)),
}


def build_shop(project, name, flags):
    return project.build(name, f"g++ -g {flags}", *(path for path in SHOP if path.endswith("cpp")))


def write_pages(project, samples):
    old = build_shop(project, "old", "-DPRICES=1000")
    new = build_shop(project, "new", "-DPRICES=1500 -DNEWER")
    unfair = build_shop(project, "unfair", "-DPRICES=1000 -O2")
    hostile = build_hostile(project)
    pages = {
        "shop": [old], "waste": ["waste", old, "-n", 2],
        "by": ["size", old, "--by", "kind,unit", "--sort", "memory"],
        "empty": ["size", old, "--filter", "nothing has this name"],
        "filtered": ["size", old, "--by", "symbol", "--filter", "total|^main$"],
        "filtered-diff": ["diff", old, new, "--filter", "coupons"],
        "diff": ["diff", old, new], "same": ["diff", old, old],
        "unfair": ["diff", old, unfair], "three": ["diff", old, unfair, new],
        "hostile": [hostile], "hostile-diff": ["diff", project / "plain", hostile],
        "firmware": [samples["cortex-m"]], "stripped": [samples["stripped"]],
        "archive": [samples["object"], samples["archive"]],
    }
    for name, args in pages.items():
        run_tare(*args, "--format", "html", "-o", project / f"{name}.html")
    (project / "expected.json").write_text(json.dumps({
        **{view: tare_json("size", old, "--by", view) for view in ("section", "unit", "kind")},
        "waste": tare_json("waste", old), "diff": tare_json("diff", old, new),
        "firmware": tare_json("size", samples["cortex-m"]),
        "text": run_tare("size", old, "-n", 0).stdout,
    }))


def test_the_viewer_in_chromium(project, samples):
    write_pages(project.write(SHOP), samples)
    # One process runs them all, so that the browser starts once.
    result = subprocess.run(["node", "--test-reporter=spec", "test/all.js"], cwd=CHECKOUT / "web",
                            env={**ENVIRONMENT, "TARE_PAGES": str(project.root)}, text=True,
                            capture_output=True, timeout=5 * HANG_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
