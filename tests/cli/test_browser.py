"""The HTML report in Chromium."""

import shutil

import pytest
from conftest import ROOT, Program
from made_reports import HOSTILE, report, result, save
from many_methods import many_methods

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")

SURVEY = """
document.querySelectorAll('details').forEach(fold => fold.open = true);
const all = selector => [...document.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const faults = [];
for (const chart of all('svg')) {
  const labels = [...chart.querySelectorAll('text')].map(label => [label.textContent, box(label)]);
  labels.forEach(([words, own], i) => {
    if (own.left < box(chart).left || own.right > box(chart).right) faults.push(`cut: ${words}`);
    for (const [other, place] of labels.slice(0, i)) {
      if (meet(own, place)) faults.push(`${words} lies on ${other}`);
    }
  });
}
return {
  faults,
  sideways: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  charts: all('section').map(section => section.querySelectorAll('svg').length),
  smallest: Math.min(...all('svg').map(chart => 12 * chart.getScreenCTM().a)),
  fetched: performance.getEntriesByType('resource').length,
  active: all('script, img, iframe').length,
  deadLinks: all('a').filter(link => !document.querySelector(link.hash)).length,
  paper: getComputedStyle(document.body).backgroundColor,
  inks: [...all('p, a, td').map(it => getComputedStyle(it).color),
         ...all('svg text').map(it => getComputedStyle(it).fill)],
};
"""

TABLES = """
const done = arguments[0];
document.querySelectorAll('details').forEach(fold => fold.open = true);
const box = element => element.getBoundingClientRect();
const look = scroller => {
  scroller.scrollLeft = scroller.scrollWidth;
  const cells = scroller.querySelector('tr').children;
  const [name, last] = [box(cells[0]), box(cells[cells.length - 1])];
  return {
    cut: scroller.scrollWidth > scroller.clientWidth,
    hinted: parseFloat(getComputedStyle(scroller, '::before').height) > 0,
    reached: name.left >= 0 && name.right <= last.left + 1 && last.right <= box(scroller).right + 1,
  };
};
// The hint appears with the second frame.
requestAnimationFrame(() => requestAnimationFrame(
  () => done([...document.querySelectorAll('.scroller')].map(look))));
"""


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.skip("Chromium's chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for argument in ["--headless", "--no-sandbox", "--disable-dev-shm-usage"]:
        options.add_argument(argument)
    with webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(driver)) as it:
        yield it


@pytest.fixture(scope="module")
def crowded_page(tmp_path_factory):
    bench = Program("nms-bench", tmp_path_factory.mktemp("crowded"))
    bench.run("report", *save(bench.folder, *many_methods()), "--html", "page.html")
    return bench.folder / "page.html"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    bench = Program("nms-bench", tmp_path_factory.mktemp("page"))
    results = [result(name, f"{name}/{'long' * 40}", 5) for name in HOSTILE]
    results.append(result("a", "x", "wrong", reason="y" * 300))
    stored = [*ROOT.glob("reports/baselines/*.json"), ROOT / "tests/data/schema-1.json"]
    bench.run("report", *stored, *save(bench.folder, report(results)), "--html", "page.html")
    return bench.folder / "page.html"


def luminance(colour):
    channels = [int(part) / 255 for part in colour[len("rgb(") : -1].split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def show(browser, page, width, scheme="light"):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get(page.as_uri())


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("which", ["page", "crowded_page"])
def test_the_page_is_legible_and_stands_alone(browser, request, which, width, scheme):
    show(browser, request.getfixturevalue(which), width, scheme)
    seen = browser.execute_script(SURVEY)

    assert seen["faults"] == []
    assert [seen[count] for count in ["sideways", "fetched", "active", "deadLinks"]] == [0] * 4
    assert all(seen["charts"][1:-1])
    assert seen["smallest"] >= 9
    paper = luminance(seen["paper"])
    assert (paper < 0.1) == (scheme == "dark")
    for ink in map(luminance, set(seen["inks"])):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5
    assert browser.get_log("browser") == []


def test_no_column_of_25_methods_is_cut_off_on_a_desktop(browser, crowded_page):
    show(browser, crowded_page, 1280)
    assert {(one["cut"], one["hinted"]) for one in browser.execute_async_script(TABLES)} == {
        (False, False)
    }


@pytest.mark.parametrize("width", [390, 800])
def test_a_cut_table_says_so_and_scrolls_beside_its_names(browser, crowded_page, width):
    show(browser, crowded_page, width)
    tables = browser.execute_async_script(TABLES)
    assert tables[0]["cut"]
    assert [one["hinted"] for one in tables] == [one["cut"] for one in tables]
    assert all(one["reached"] for one in tables)
