"""Servers on loopback, and a page object for a dashboard tab. The benchmarks use these too."""

import contextlib
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import expect

BIN_DIRECTORY = Path(sys.executable).parent
ROOT_DIRECTORY = Path(__file__).parents[2]
CHROMIUM_NAMES = "chromium-headless-shell", "chromium", "chromium-browser"  # the first uses least memory
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    # Playwright's routing could block other hosts too, but it disables the cache and delays each request.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
EXTERNAL_URL = re.compile(r"^(https?|wss?)://(?!127\.0\.0\.1[:/])")
TIMEOUT_SECONDS = float(os.environ.get("BROWSER_TIMEOUT_SECONDS", 90))
expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


def launch_browser(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE_FLAGS)


def wait_until(condition, timeout=TIMEOUT_SECONDS):
    """Poll `condition` for at most `timeout` seconds, and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.1)
    return result


def write_notebook(path, code, markdown=""):
    """Write a code cell, or one per item if `code` is a list, and then a Markdown cell."""
    cells = [nbformat.v4.new_code_cell(source) for source in ([code] if isinstance(code, str) else code)]
    cells += [nbformat.v4.new_markdown_cell(markdown)] * bool(markdown)
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), path)
    return path


@dataclass
class Server:
    url: str
    process: psutil.Popen
    log: Path

    def list_kernels(self):
        kernels = []
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                kernels += [child] * ("ipykernel_launcher" in child.cmdline())
        return kernels

    def find_kernel(self, tab):
        kernel_id = json.loads(tab.page.locator("#jupyter-config-data").text_content())["kernelId"]
        return next(kernel for kernel in self.list_kernels() if kernel_id in " ".join(kernel.cmdline()))

    def read_token(self):
        return wait_until(lambda: re.search(r"token=(\w+)", self.log.read_text()))[1]


@contextlib.contextmanager
def run_server(directory, command, *options, environment=None):
    """Run a server in `directory`, with private Jupyter settings and a PATH that lacks this environment."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = {f"JUPYTER_{kind}_DIR": str(directory / f".{kind}") for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | private | {"PATH": os.defpath} | (environment or {})
    log = directory / f"{port}.log"
    with log.open("w") as output:
        process = psutil.Popen(
            [BIN_DIRECTORY / command, *options, f"--port={port}", "--no-browser"],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # A background job inherits SIG_IGN for SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )

    def is_listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(is_listening)
        yield Server(f"http://127.0.0.1:{port}/", process, log)
    finally:
        if process.poll() is None:
            process_tree = [process, *process.children(recursive=True)]
            process.terminate()
            for remaining in psutil.wait_procs(process_tree, timeout=20)[1]:
                remaining.kill()


class Tab:
    """A page, by default in its own browser context. Requests to other hosts fail, and are recorded."""

    def __init__(self, browser, width=1280, height=720, context=None, **options):
        self.context = context or browser.new_context(viewport={"width": width, "height": height}, **options)
        self.context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        self.page = self.context.new_page()
        self.external_requests, self.page_errors = [], []
        self.page.on(
            "request",
            lambda request: EXTERNAL_URL.match(request.url) and self.external_requests.append(request.url),
        )
        self.page.on("pageerror", lambda error: self.page_errors.append(str(error)))
        self.image = self.page.locator(".rv-stage img").first
        self.alert = self.page.locator(".rv-root [role=alert]")

    def open(self, url, wait=True):
        if wait:
            self.page.goto(url)
            self.page.locator(".rv-gallery:visible, .rv-stage img[src]:visible").first.wait_for()
        else:
            self.page.evaluate("url => { setTimeout(() => location.assign(url)) }", url)
        return self

    def navigate(self, url):
        """Go to `url` as the Back button does, which keeps the kernel."""
        script = "url => { history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate')) }"
        self.page.evaluate(script, url)

    def visit(self, query):
        """Navigate to the gallery and then to the lesson in `query`, and wait for its final frame."""
        for url, gallery_state in (("?", "visible"), (f"?{query}", "hidden")):
            self.navigate(url)
            self.page.locator(".rv-gallery").wait_for(state=gallery_state)
        self.wait_for_final_frame()
        return self

    @contextlib.contextmanager
    def expect_new_frame(self):
        previous = self.image.get_attribute("src")
        yield
        self.page.wait_for_function(
            "previous => document.querySelector('.rv-stage img').getAttribute('src') !== previous",
            arg=previous,
        )
        self.wait_for_final_frame()

    def wait_for_final_frame(self):
        """Wait until the simulation has finished and the frame has been drawn at the size of its box."""
        self.image.wait_for(state="attached")
        self.page.wait_for_function("""() => {
            const image = document.querySelector('.rv-stage img');
            const isSharp = Math.abs(image.naturalWidth / devicePixelRatio - image.clientWidth) < 6;
            return document.querySelector('.rv-done') && image.complete && image.naturalWidth && isSharp;
        }""")

    def read_pixels(self):
        self.wait_for_final_frame()
        return np.asarray(Image.open(io.BytesIO(self.image.screenshot())).convert("L"), dtype=int)

    def read_caption(self):
        """Return the caption as plain text, which is the picture's alt text."""
        return self.image.get_attribute("alt")

    def get_slider(self, label):
        return self.page.get_by_role("slider", name=re.compile(f"^{label}")).first

    def step_slider(self, label, key="ArrowRight"):
        with self.expect_new_frame():
            self.get_slider(label).press(key)

    def get_button(self, label):
        return self.page.get_by_role("button", name=label, exact=isinstance(label, str))

    def upload(self, name, content):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.locator(".rv-root input[type=file]").set_input_files(file)

    def download(self, label):
        with self.page.expect_download() as download:
            self.get_button(label).click()
        return download.value.path().read_bytes()


def are_images_different(first, second):
    """Return whether more than 8 pixels differ by more than JPEG noise (40 grey levels)."""
    return first.shape != second.shape or (abs(first - second) > 40).sum() > 8
