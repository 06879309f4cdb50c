"""Headless Chromium, as the tests and the screenshot drive it."""

import json
import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.by import By

from peer.cluster import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--host-resolver-rules=MAP dn? 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# Runs before a page's own scripts, and has `change` alter each bean that they are given.
ALTER_BEANS = """{
const parse = Response.prototype.json;
Response.prototype.json = async function () {
  const answer = await parse.call(this);
  for (const bean of answer.beans ?? []) if (bean.name === "Weft:name=%s") (%s)(bean);
  return answer;
};
}"""


def labelled(label):
    return f'[aria-label="{label}"]'


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, path="/"):
        """Loads the page afresh, and waits for its first figures."""
        self.driver.get("about:blank")
        self.driver.get(f"http://{address}{path}")
        self.await_text("header", "Live, ", hidden=True)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def each(self, selector, expression):
        """The JavaScript expression's value for each element `e` that matches."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.run(script, selector)

    def text(self, selector="main", hidden=False):
        texts = self.each(selector, "e.textContent" if hidden else "e.innerText")
        return " ".join(" ".join(texts).split())

    def rows(self, label):
        cells = "[...e.cells].map((cell) => cell.textContent.replace(/^[✓i!✕](?=[A-Z\\d])/, ''))"
        return self.each(f"table{labelled(label)} tbody tr", cells)

    def wait(self, condition, what, seconds=60):
        try:
            wait_until(condition, what, seconds)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; the page says: {self.text()[:3000]}") from None

    def await_text(self, selector, part, hidden=False):
        self.wait(lambda: part in self.text(selector, hidden), f"{part!r} in {selector}")

    def find(self, selector):
        self.wait(lambda: self.each(selector, "true"), selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, text, within="body"):
        """On the link or button that has exactly this text."""
        selector = f"{within} :is(a, button)"
        self.wait(lambda: text in self.each(selector, "e.textContent"), repr(text))
        script = "return [...document.querySelectorAll(arguments[0])]"
        self.run(f"{script}.find((e) => e.textContent === arguments[1])", selector, text).click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def emulate(self, width=1280, height=900, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    @contextmanager
    def altered(self, bean, change):
        """Pages that are opened meanwhile see the bean as this JavaScript function leaves it."""
        source = {"source": ALTER_BEANS % (bean, change)}
        script = self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", source)
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)

    def take_complaints(self):
        """The console's warnings and errors since the last call."""
        return self.driver.get_log("browser")

    def take_requests(self):
        """(The page's URL, the request's) of each since the last call."""
        entries = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in entries]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [(request["documentURL"], request["request"]["url"]) for request in sent]


def installed(program):
    if path := shutil.which(program):
        return path
    raise FileNotFoundError(f"{program} is missing; run scripts/install --test")


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium")
    # Its sandbox does not start for root.
    for flag in [*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "INFO"})
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver"))) as driver:
        browser = Browser(driver)
        browser.emulate()
        yield browser
