"""The page of `--report`, in Chromium."""

import os
import shutil

import pytest

pytest.importorskip("plotly")
webdriver = pytest.importorskip("selenium.webdriver")
ui = pytest.importorskip("selenium.webdriver.support.ui")

pytestmark = pytest.mark.slow

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,1500"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in *FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}":
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        self.until(lambda: self.all("body[data-drawn]"))

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.one(selector).get_property("textContent")

    def until(self, condition):
        ui.WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def window(self):
        return self.browser.execute_script("return element('timeline').layout.xaxis.range")

    def mouse_at(self, selector, x=0):
        target = self.one(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        return webdriver.ActionChains(self.browser, duration=50).move_to_element_with_offset(
            target, x, 0
        )


@pytest.fixture
def report(sim, browser):
    def show(*arguments):
        sim.story(*arguments, "--report", "page.html")
        return Page(browser, sim.folder / "page.html")

    yield show
    # The page's policy forbids every request, so any that it tried would be among these.
    assert browser.get_log("browser") == []


def test_the_verdict_comes_first_and_a_starved_class_stands_out(report):
    page = report("starved-multicore", "--vary", "NODE1.START=true,RequestCpus == 8")
    assert [each.text for each in page.all("h2")] == ["Verdict", "Comparison", "Timeline"]
    assert page.text("#opening .alarming").startswith("The jobs of 8 cores starve with")
    assert page.text("td.alarming").endswith("(starved)")
    assert "8 cores (starved)" in page.text("#timeline")
    ui.Select(page.one("#run")).select_by_index(1)
    page.until(lambda: "(starved)" not in page.text("#timeline"))


def test_the_timeline_zooms_and_says_why_a_job_waited(report):
    page = report("lost-reschedule")
    assert page.window() == [0, 600]
    page.mouse_at("#timeline .nsewdrag").click_and_hold().move_by_offset(150, 0).release().perform()
    page.until(lambda: page.window() != [0, 600])
    start, end = page.window()
    assert start == pytest.approx(300, abs=5) and 350 < end < 450
    page.one("#reset").click()
    page.until(lambda: page.window() == [0, 600])
    page.mouse_at("#timeline .barlayer .trace:last-child .point path").pause(0.2).click().perform()
    page.until(lambda: "the schedd dropped its RESCHEDULE" in page.text("#job"))
    assert "Job 1.0 (user, 1 core) waited 5m2s" in page.text("#job")


def test_a_job_is_found_by_its_id(report):
    page = report("what-if")
    page.one("#find").send_keys("150\n")
    page.until(lambda: "Job 150.0 " in page.text("#job"))
    assert "150.0 user" in page.text("#timeline")
    page.one("#find").send_keys("0\n")
    page.until(lambda: page.text("#job") == "This run has no job 1500.")


def test_users_text_stays_text(sim, report):
    names = "</script><i>x</i>", "<a/href='x'>&lt;$name"
    steps = [
        {"at": 0, "submit": f'executable = x\n+SimRunTime = 9\n+AccountingGroup = "{name}"\nqueue'}
        for name in names
    ]
    os.rename(sim.scenario(*steps, nodes=1, until=30), "<i>&amp;.toml")
    page = report("<i>&amp;.toml", "--vary", 'NOTE="<i>a</i>","b"')
    page.one("#find").send_keys("1.0\n")
    page.until(lambda: names[0] in page.text("#job"))
    assert page.browser.title == page.text("h1") == "<i>&amp;"
    for name in names:
        assert name in page.text("#timeline") and name in page.text("#mean-waits")
        assert name in [cell.text for cell in page.all("td")]
    assert '"<i>a</i>"' in page.text("#core-hours")
    assert page.text("#run-colours") == '"<i>a</i>""b"'
    assert not page.all("i, a, tspan[style*=italic]")


def test_a_run_with_no_jobs_has_a_page(sim, report):
    assert "No job waited." in report(sim.scenario(until=0)).text("#opening")
