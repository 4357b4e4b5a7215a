// test/test_html_browser.py writes the pages, and runs this with their folder in TARE_PAGES.
import "./explorer.js";
import "./details.js";
import "./diff.js";
import "./inputs.js";
import "./names.js";
