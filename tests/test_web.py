import csv
import sqlite3
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import pytest
from helpers import announced, gif_frames, running
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

from ddgan_tf.errors import RefusedCaption
from ddgan_tf.inference.legibility import ILLEGIBLE_ERROR
from ddgan_tf.web.ratings import CRITERIA, Study
from ddgan_tf.web.study import create_study_page
from ddgan_tf.web.study_clips import study_clips

MARKUP = '"><img id=injected src=x><script>document.title="x"</script>'


@pytest.fixture(scope="module")
def page():
    with running("web", "--port=0") as server:
        yield announced(server)


def click(browser, selector):
    old = browser.find_element(By.TAG_NAME, "html")
    browser.find_element(By.CSS_SELECTOR, selector).click()
    WebDriverWait(browser, 30, 0.05, [Exception]).until(staleness_of(old))


def submit(browser, field, text):
    browser.find_element(By.NAME, field).clear()
    browser.find_element(By.NAME, field).send_keys(text)
    click(browser, "button")


def text(browser, identifier):
    return browser.find_element(By.ID, identifier).text


def fetch(browser, identifier, attribute="href"):
    with urlopen(browser.find_element(By.ID, identifier).get_attribute(attribute)) as response:
        return response.read()


def test_a_teacher_types_a_sum_and_saves_it(browser, page):
    browser.get(page)
    submit(browser, "caption", "What's five plus three?")
    assert text(browser, "understood") == "5 + 3 = 8"
    WebDriverWait(browser, 30).until(lambda _: browser.find_element(By.ID, "clip").get_property("naturalWidth") == 384)
    shown = fetch(browser, "clip", "src")
    assert fetch(browser, "gif") == shown and len(gif_frames(shown)) == 32 and b"ftyp" in fetch(browser, "mp4")[:12]
    click(browser, "#another")
    assert text(browser, "understood") == "5 + 3 = 8" and fetch(browser, "clip", "src") != shown
    assert all(
        url.startswith(page)
        for url in browser.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    )


def test_every_example_draws_and_fits_a_phone(browser, page):
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 340, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    )
    browser.get(page)
    for place in range(len(browser.find_elements(By.CSS_SELECTOR, ".examples a"))):
        click(browser, f".examples li:nth-child({place + 1}) a")
        assert (
            text(browser, "understood") and browser.execute_script("return document.documentElement.scrollWidth") <= 340
        )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_refusals_show_in_place_and_markup_stays_text(browser, page):
    browser.get(page)
    submit(browser, "caption", "2 + 2 = 5")
    assert "2 + 2 is 4, not 5" in text(browser, "problem")
    submit(browser, "caption", MARKUP)
    assert browser.find_element(By.ID, "caption").get_property("value") == MARKUP
    assert browser.execute_script("return document.querySelectorAll('#injected, script').length") == 0


def test_the_page_answers_only_to_its_own_name(page):
    assert page.startswith("http://127.0.0.1:")
    with pytest.raises(HTTPError, match="400"):
        urlopen(Request(page, headers={"Host": "elsewhere.example"}))


def test_the_page_can_draw_through_a_server(math_server):
    with (
        running("web", "--port=0", f"--server={math_server}") as server,
        urlopen(f"{announced(server)}?{urlencode({'caption': '6/3'})}") as response,
    ):
        html = response.read().decode()
    assert "6 ÷ 3 = 2" in html and "twelve take away five" in html and "digit 7" not in html


def test_a_rater_is_blind_and_can_resume_after_a_restart(browser, ddgan, tmp_path):
    flags = ["study", f"--study={tmp_path / 'study.sqlite'}", "--models=sbmg,sbmg_layered", "--clips=1", "--port=0"]
    for first, last in (1, 1), (2, 3):
        with running(*flags) as server:
            browser.get(announced(server))
            submit(browser, "rater", "=Test <b>rater</b>")
            for turn in range(first, last + 1):
                assert text(browser, "progress").startswith(f"Clip {turn} of 3 for =test <b>rater</b>")
                assert "sbmg" not in browser.page_source and gif_frames(fetch(browser, "clip", "src")).shape == (
                    16,
                    256,
                    256,
                )
                for name in CRITERIA:
                    browser.find_element(By.CSS_SELECTOR, f"[name={name}][value='{turn}']").click()
                submit(browser, "comment", "=1+1")
    assert text(browser, "progress").startswith("All 3")
    assert len(ddgan(*flags, "--results", f"--csv={tmp_path / 'out.csv'}").out.splitlines()) == 9
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["realism"], row["comment"], row["rater"][:2]) for row in rows] == [
        (score, "'=1+1", "'=") for score in "123"
    ]
    assert {row["source"] for row in rows} == {"sbmg", "sbmg_layered", "real sbmg 64px"}


def test_means_have_intervals_over_raters_and_bad_ratings_are_refused(ddgan, tmp_path):
    study = Study.create(tmp_path / "study.sqlite", [("model", "caption", b"gif")] * 2)
    client = create_study_page(study).test_client()
    good = {"rater": "a", "clip": 1, **dict.fromkeys(CRITERIA, 2)}
    for change in {"realism": 11}, {"clip": 3}, {"rater": " "}:
        assert client.post("/", data=good | change).status_code == 400
    assert client.post("/", data=good, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    for change in (
        {},
        {"realism": 10},
        {"clip": 2, "realism": 4},
        {"rater": "b", "realism": 5},
        {"rater": "c", "realism": 7},
    ):
        assert client.post("/", data=good | change).status_code == 303
    assert study.means()[0][2:] == (3, 5, pytest.approx(4.303 * 2 / np.sqrt(3)))
    sqlite3.connect(study.path).execute("PRAGMA user_version = 99").connection.close()
    assert "Upgrade" in ddgan("study", f"--study={study.path}", "--results").err


def test_a_study_leaves_out_a_sum_that_is_refused_as_illegible(model, monkeypatch):
    generate = model("math").generate

    def refuse_the_second(caption, seed):
        if seed == 1:
            raise RefusedCaption(ILLEGIBLE_ERROR, 0)
        return generate(caption, seed)

    monkeypatch.setattr(model("math"), "generate", refuse_the_second)
    sources = [source for source, _, _ in study_clips({"math": model("math")}, 3, "")]
    assert sources == ["real math 128px"] * 3 + ["math"] * 2
