import csv
import socket
import sqlite3
from contextlib import closing
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import pytest
from helpers import announced, gif_frames, running, sliding_square
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

from ddgan_tf.assembly.study_clips import study_clips
from ddgan_tf.digits.legibility.selection import ILLEGIBLE_ERROR
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.web.hosting import host, new_app
from ddgan_tf.web.ratings import CRITERIA, Study
from ddgan_tf.web.study import create_study_page

LONGEST = "digit 7 is moving right then left while digit 3 is moving down then up"
VIDEO = "document.querySelector('video')"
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


def until(browser, script):
    WebDriverWait(browser, 30, 0.02).until(lambda _: browser.execute_script(f"return {script}"))


def enter(browser, caption):
    """By the keyboard alone: the box must be ready."""
    before = browser.current_url
    ActionChains(browser).send_keys(caption + Keys.ENTER).perform()
    WebDriverWait(browser, 30, 0.02).until(lambda _: browser.current_url != before)


def space(browser):
    until(browser, f"{VIDEO}.readyState >= 2")
    ActionChains(browser).send_keys(Keys.SPACE).perform()


def picture(browser):
    """What the player shows, small and grey."""
    until(browser, f"{VIDEO}.readyState >= 2")
    script = f"""const pen = new OffscreenCanvas(96, 54).getContext("2d"); pen.drawImage({VIDEO}, 0, 0, 96, 54);
        return Array.from(pen.getImageData(0, 0, 96, 54).data.filter((_, at) => at % 4 == 0));"""
    return np.reshape(browser.execute_script(script), (54, 96))


def test_a_teacher_types_a_sum_holds_it_reveals_it_and_saves_it(browser, page):
    browser.get(page)
    enter(browser, "What's five plus three?")
    question = picture(browser)
    assert text(browser, "understood") == "5 + 3 = ?" and "8" not in text(browser, "result")
    assert browser.execute_script(f"return [{VIDEO}.paused, {VIDEO}.videoHeight]") == [True, 1080]
    space(browser)
    until(browser, f"{VIDEO}.ended")
    assert picture(browser).sum() > 1.05 * question.sum() > 0
    assert gif_frames(fetch(browser, "gif")).shape[1:] == (1080, 1920) and b"ftyp" in fetch(browser, "mp4")[:12]

    browser.find_element(By.ID, "another").click()
    until(browser, f"{VIDEO}.currentSrc.includes('seed=1')")
    variation = picture(browser)
    browser.find_element(By.NAME, "white").click()
    until(browser, f"{VIDEO}.currentSrc.includes('white')")
    assert np.abs(255 - picture(browser) - variation).max() < 24 < np.abs(variation - question).max()
    enter(browser, "2 + 2")
    assert text(browser, "understood") == "2 + 2 = ?"
    browser.refresh()
    assert picture(browser).mean() > 200
    resources = browser.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert resources and all(url.startswith(page) for url in resources)


def test_a_lesson_is_stepped_through_in_full_screen(browser, page):
    browser.get(page)
    enter(browser, "number bonds to 5")
    assert fetch(browser, "pdf").startswith(b"%PDF") and text(browser, "place") == "1 of 6:"
    browser.find_element(By.ID, "fullscreen").click()
    until(browser, "document.fullscreenElement?.id == 'player'")
    space(browser)
    until(browser, f"{VIDEO}.ended")
    browser.find_element(By.ID, "player").click()
    until(browser, f"{VIDEO}.currentSrc.endsWith('question=1') && {VIDEO}.paused")
    browser.execute_script("return document.exitFullscreen()")
    assert text(browser, "understood") == "1 + ? = 5"


def test_every_example_draws_and_fits_a_phone(browser, page):
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 340, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    )
    browser.get(page)
    for example in browser.find_elements(By.CSS_SELECTOR, ".examples a"):
        before = browser.execute_script(f"return {VIDEO}.currentSrc")
        example.click()
        until(browser, f"{VIDEO}.currentSrc != {before!r}")
        assert picture(browser).max() > 100 and browser.execute_script("return document.body.scrollWidth") <= 340
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_refusals_show_in_place_and_markup_stays_text(browser, page):
    browser.get(page)
    enter(browser, "2 + 2 = 5")
    assert "2 + 2 is 4, not 5" in text(browser, "problem")
    assert browser.find_element(By.ID, "caption").get_property("value") == "2 + 2 = 5"
    browser.get(f"{page}?{urlencode({'caption': MARKUP})}")
    assert browser.find_element(By.ID, "caption").get_property("value") == MARKUP
    assert browser.execute_script("return document.querySelectorAll('#injected, script:not([src])').length") == 0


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
    assert "6 ÷ 3 = ?" in html and "twelve take away five" in html and "digit 7" not in html


def test_the_page_can_listen_on_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with running("web", "--port=0", "--host=::1", "--model=sbmg_layered") as server:
        address = announced(server)
        with urlopen(address) as response:
            assert address.startswith("http://[::1]:") and b"Type a sentence" in response.read()


def test_an_address_that_cannot_be_listened_on_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="Cannot listen"):
        host(new_app(), "127.0.0.1", taken.getsockname()[1])


def press(browser, keys):
    """Once the clip has loaded. Enter leads to the next page."""
    WebDriverWait(browser, 30, 0.05).until(lambda _: browser.find_element(By.TAG_NAME, "button").is_enabled())
    old = browser.find_element(By.TAG_NAME, "html")
    ActionChains(browser).send_keys(keys + Keys.ENTER).perform()
    WebDriverWait(browser, 30, 0.05, [Exception]).until(staleness_of(old))


def stored_ratings(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT caption, realism, relevance, coherence FROM rating JOIN clip ON clip = id"
        return {caption: scores for caption, *scores in database.execute(query)}


@pytest.fixture
def small_study(tmp_path, browser):
    """Four clips, open in the browser at the first."""
    gif = encode_gif(sliding_square(size=256))
    path = Study.create(tmp_path / "study.sqlite", [("model", f"{LONGEST} {number}", gif) for number in range(4)]).path
    with running("study", f"--study={path}", "--port=0") as server:
        browser.get(announced(server))
        assert "4 short clips" in text(browser, "introduction")
        submit(browser, "rater", "A Rater")
        yield path


def test_going_back_corrects_the_clip_that_is_shown(browser, small_study):
    captions = []
    for keys in "123", "456", "890":
        captions.append(browser.find_element(By.TAG_NAME, "figcaption").text)
        press(browser, keys)
    browser.back()
    assert browser.find_element(By.TAG_NAME, "figcaption").text == captions[2]
    press(browser, "777")
    assert text(browser, "progress").startswith("Clip 4 of 4")
    for _ in range(3):
        click(browser, "#previous")
    browser.find_element(By.CSS_SELECTOR, "[name=relevance][value='10']").click()
    click(browser, "button")
    assert stored_ratings(small_study) == dict(zip(captions, [[1, 10, 3], [4, 5, 6], [7, 7, 7]], strict=True))


def test_the_whole_form_fits_a_phone_and_a_clip_that_failed_cannot_be_rated(browser, small_study):
    phone = {"width": 360, "height": 600, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    corner = browser.execute_script("return document.querySelector('button').getBoundingClientRect()")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert corner["bottom"] <= 600 and corner["right"] <= 360

    with closing(sqlite3.connect(small_study)) as database, database:
        database.execute("UPDATE clip SET gif = x'00'")
    browser.refresh()
    ActionChains(browser).send_keys("123" + Keys.ENTER).perform()
    assert "did not load" in text(browser, "failed") and not browser.find_element(By.TAG_NAME, "button").is_enabled()
    assert not stored_ratings(small_study)


def test_a_rater_is_blind_and_can_resume_after_a_restart(browser, ddgan, tmp_path):
    flags = ["study", f"--study={tmp_path / 'study.sqlite'}", "--models=sbmg,sbmg_layered", "--clips=1", "--port=0"]
    for first, last in (1, 1), (2, 3):
        with running(*flags) as server:
            browser.get(announced(server))
            submit(browser, "rater", "=Test <b>rater</b>" if first == 1 else "=test  <b>RATER</b>")
            if first > 1:
                assert "has rated 1 of 3" in text(browser, "taken")
                click(browser, "#carry-on")
            for turn in range(first, last + 1):
                assert text(browser, "progress") == f"Clip {turn} of 3 for =Test <b>rater</b>"
                assert "sbmg" not in browser.page_source
                assert gif_frames(fetch(browser, "clip", "src")).shape == (16, 256, 256)
                for name in CRITERIA:
                    browser.find_element(By.CSS_SELECTOR, f"[name={name}][value='{turn}']").click()
                submit(browser, "comment", "=1+1")
    assert text(browser, "progress").startswith("All 3")
    heading, *means = ddgan(*flags, "--results", f"--csv={tmp_path / 'out.csv'}").out.splitlines()
    assert "raters' own means" in heading and len(means) == 9 and "raters: 1, ratings: 1" in means[0]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["realism"], row["comment"], row["rater"]) for row in rows] == [
        (score, "'=1+1", "'=Test <b>rater</b>") for score in "123"
    ]
    assert {row["source"] for row in rows} == {"sbmg", "sbmg_layered", "real sbmg 64px"}
    assert {row["clip"] for row in rows} == set("123")


def test_means_have_intervals_over_raters_and_bad_ratings_are_refused(ddgan, tmp_path):
    study = Study.create(tmp_path / "study.sqlite", [("model", "caption", b"gif")] * 2)
    client, good = create_study_page(study).test_client(), dict.fromkeys(CRITERIA, 2)
    assert [client.post("/", data={"rater": name}).status_code for name in "abcA "] == [303] * 3 + [200] * 2
    assert client.post("/rate/1?rater=a", data=good | {"realism": 11}).status_code == 400
    assert client.post("/rate/1?rater=a", data=good, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    for address in "/rate/3?rater=a", "/rate/1?rater=nobody":
        client.post(address, data=good)
    assert not study.means()
    for rater, place, realism in ("a", 1, 10), ("a", 1, 2), ("a", 2, 4), ("b", 1, 5), ("c", 2, 7):
        assert client.post(f"/rate/{place}?rater={rater}", data=good | {"realism": realism}).status_code == 303
    assert study.means()[0][2:] == (3, 5, pytest.approx(4.303 * 2 / np.sqrt(3)), 4)
    sqlite3.connect(study.path).execute("PRAGMA user_version = 99").connection.close()
    assert "Upgrade" in ddgan("study", f"--study={study.path}", "--results").err


def test_no_real_clip_comes_twice_in_a_study_of_two_sets(model):
    clips = study_clips({name: model(name) for name in ("sbmg_layered", "tbmg")}, 3, "")
    firsts = [caption.partition(" while ")[0] for source, caption, _ in clips if source.startswith("real")]
    assert len(firsts) == 6 and firsts[:3] != firsts[3:]
    with pytest.raises(UserError, match="no real boards"):
        list(study_clips({"math": model("math")}, 3, ""))


def test_a_study_leaves_out_a_sum_that_is_refused_as_illegible(model, monkeypatch):
    generate = model("math_deconv").generate

    def refuse_the_second(caption, seed):
        if seed == 1:
            raise RefusedCaption(ILLEGIBLE_ERROR, 0)
        return generate(caption, seed)

    monkeypatch.setattr(model("math_deconv"), "generate", refuse_the_second)
    sources = [source for source, _, _ in study_clips({"math": model("math_deconv")}, 3, "")]
    assert sources == ["real math 64px"] * 3 + ["math"] * 2
