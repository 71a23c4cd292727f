"""The console in headless Chromium, against the real nodes and the simulator."""

import http.client
import os
import re
import shutil
import signal
from urllib.parse import urlsplit

import pytest
from cell import Cell
from rig import HICCUPS, Operator, start_simulation
from sensor_msgs.msg import Image
from std_msgs.msg import String

from us_organ_recognition.ros.managed import LATCHED

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"console{os.getpid()}_")
    with Cell(folder) as cell, playwright.sync_playwright() as driver:
        cell.simulator, *_ = start_simulation(cell, perception={"gallery": str(folder / "gallery")})
        cell.console = cell.start("console_node", port=0)
        cell.listen(String, "console/address", LATCHED)
        cell.address = cell.until(lambda: cell.heard["console/address"])[0].data
        cell.operator = Operator(cell)
        cell.operator.is_holding = False
        cell.browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield cell


@pytest.fixture
def page(stack):
    with stack.browser.new_context(
        viewport={"width": 1280, "height": 800}, has_touch=True
    ) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "request", lambda r: r.url.startswith((stack.address, "blob:")) or errors.append(r.url)
        )
        page.goto(stack.address)
        expect(page.locator("#health")).to_have_text("live")
        yield page
        assert not errors


def hold(page, stack, organ):
    """Press and hold the run button until the probe moves."""
    page.get_by_role("radio", name=organ, exact=True).click()
    for _ in range(10):
        page.mouse.up()
        stack.operator.status(lambda status: status.state == "idle" and not status.blockers)
        stack.operator.twists.clear()
        page.hover("#run")
        page.mouse.down()
        stack.spin(0.7)
        if stack.operator.status().state not in ("idle", "waiting"):
            return
    raise AssertionError(stack.log.read_text())


def end_of(stack):
    return stack.operator.status(lambda status: status.state == "idle").reason


def drag(page, left, top, right, bottom):
    """In shares of the picture."""
    box = page.locator("#scan").bounding_box()
    for act, x, y in ((page.mouse.down, left, top), (page.mouse.up, right, bottom)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        act()


def test_pick_kidney_and_arrive(page, stack):
    for _ in range(10):
        hold(page, stack, "kidney")
        if end_of(stack) not in HICCUPS:
            break
    expect(page.locator("#outcome")).to_have_text("arrived")
    expect(page.locator("#scores")).to_contain_text("kidney")
    assert page.locator("#path").get_attribute("points").count(",") > 10
    page.get_by_label("Organs", exact=True).uncheck()
    expect(page.locator("#organs")).to_be_hidden()


def test_rectangles_by_touch_and_mouse_give_a_mask(page, stack):
    stack.listen(Image, "segmentation/mask", 1)
    box, finger = page.locator("#scan").bounding_box(), page.context.new_cdp_session(page)
    for kind, share in (("touchStart", 0.45), ("touchMove", 0.55), ("touchEnd", None)):
        points = (
            [{"x": box["x"] + share * box["width"], "y": box["y"] + share * box["height"]}]
            if share
            else []
        )
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.click("#segment")
    expect(page.locator("#segment-note")).to_have_class(re.compile("bad"))
    for corners in (
        (0.42, 0.1, 0.58, 0.16),
        (0.4, 0.85, 0.6, 0.92),
        (0.12, 0.7, 0.18, 0.75),
        (0.82, 0.7, 0.88, 0.75),
    ):
        drag(page, *corners)
    page.click("#segment")
    expect(page.locator("#regions text")).to_have_text("target")
    assert set(stack.until(lambda: stack.heard["segmentation/mask"])[0].data) == {1, 2}
    page.click("#clear")
    expect(page.locator("#regions path")).to_have_count(0)


def test_an_enrolled_frame_is_a_neighbour_with_a_picture_until_undone(page):
    label = "<img src=x onerror=fail()>"
    page.fill("#enrol-label", label)
    page.click("#enrol")
    expect(page.locator("#neighbours")).to_contain_text(label)
    expect(page.locator("#neighbours img[alt^=enrolled]")).not_to_have_js_property(
        "naturalWidth", 0
    )
    assert page.locator("img[src=x]").count() == 0
    page.click("#undo")
    expect(page.locator("#undo")).to_be_disabled()
    expect(page.locator("#targets")).not_to_contain_text(label)


@pytest.mark.parametrize("how", ["button", "Escape", "Space"])
def test_stop_stops_and_a_held_button_does_not_restart(how, page, stack):
    hold(page, stack, "spleen")
    page.dispatch_event("#stop", "pointerdown") if how == "button" else page.keyboard.press(how)
    assert end_of(stack) == "stopped"
    stack.operator.halt_time()


def test_closing_the_page_stops_the_motion(page, stack):
    hold(page, stack, "bladder")
    page.close()
    assert end_of(stack) == "released"
    stack.operator.halt_time()


def test_a_hung_page_stops_the_motion_and_holds_nobody_up(page, stack):
    hold(page, stack, "spleen")
    page.evaluate("setTimeout(() => { const end = Date.now() + 3000; while (Date.now() < end); })")
    assert end_of(stack) == "released"
    answered = len(stack.heard["organ"])
    stack.until(lambda: len(stack.heard["organ"]) > answered + 20)
    expect(page.locator("#health")).to_have_text("live")
    assert stack.operator.status().state == "idle"


def test_arrow_keys_jog_the_simulated_probe(page, stack):
    expect(page.locator("#jog-help")).to_be_visible()
    page.keyboard.down("ArrowRight")
    stack.operator.status(lambda status: status.state == "manual")
    stack.until(lambda: stack.operator.twists and stack.operator.twists[-1][1][0] > 1)
    page.keyboard.up("ArrowRight")
    stack.operator.halt_time()


def test_a_stale_picture_is_marked(page, stack):
    stack.simulator.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#banner")).to_have_text("NOT LIVE: NO INPUT")
        expect(page.locator("#label")).to_be_hidden()
    finally:
        stack.simulator.send_signal(signal.SIGCONT)
    expect(page.locator("#banner")).to_be_hidden()


SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {"Host": "localhost:9000"}, 200),
        ("/", {"Host": "other.example"}, 403),
        ("/", {"Host": "localhost.other.example:80"}, 403),
        ("/entry/1", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/socket", SOCKET, 403),
        ("/socket", SOCKET | {"Origin": "http://other.example"}, 403),
        ("/socket", SOCKET | {"Origin": "http://127.0.0.1:1"}, 403),
        ("/socket", SOCKET | {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 101),
        ("/../server.py", {}, 404),
    ],
)
def test_only_its_own_page_is_answered(path, headers, status, stack):
    address = urlsplit(stack.address)
    assert address.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", path, headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_the_death_of_the_console_stops_the_motion_and_the_page_reconnects(page, stack):
    hold(page, stack, "bladder")
    stack.console.kill()
    reason = end_of(stack)
    expect(page.locator("#banner")).to_have_text("NOT LIVE: NOT CONNECTED")
    stack.console = stack.start("console_node", port=urlsplit(stack.address).port)
    expect(page.locator("#health")).to_have_text("live")
    assert reason == "released"  # only now, so that a rerun finds a console
    stack.operator.halt_time()
