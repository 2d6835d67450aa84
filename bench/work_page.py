"""How soon a Work's page is usable, and how much memory it takes, with few events and with very many."""

import shutil
import statistics
from collections.abc import Callable

from playwright.sync_api import BrowserContext, Page, sync_playwright

from tests.support.box import Box
from tests.support.bulk import LARGE_LOG, chatter, many_files
from tests.support.repos import Repo
from tests.support.script import report, until_released
from tests.support.work import WorkHandle

LOADS = 15
TARGET_RATIO = 1.5
MIB = 1 << 20
PATIENCE_MS = 600_000

# The milliseconds from the start of navigation to the first frame that has this text.
SHOWN_AT = """([selector, text]) =>
    [...document.querySelectorAll(selector)].some((node) => node.textContent.includes(text)) && performance.now()"""


def _work(box: Box, name: str, *, events: int, files: int, check: str) -> WorkHandle:
    project = box.project(Repo.create(box.root / name), checks=[{"name": "check", "command": check}])
    steps = until_released() + chatter(events) + many_files(files) + report("implemented")
    work: WorkHandle = box.work(project, executor=box.agent(steps)).hangs()
    return work


def _wait_for(page: Page, selector: str, text: str) -> float:
    return float(page.wait_for_function(SHOWN_AT, arg=[selector, text], timeout=PATIENCE_MS).json_value())


def _load(context: BrowserContext, address: str, selector: str, text: str) -> float:
    page = context.new_page()
    page.goto(address, wait_until="commit")
    elapsed = _wait_for(page, selector, text)
    page.close()
    return elapsed


def _medians(*loads: Callable[[], float]) -> list[float]:
    """By turns, so that a busy moment counts against each alike."""
    rounds = [[load() for load in loads] for _ in range(LOADS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def _watch(box: Box, context: BrowserContext, work: WorkHandle) -> None:
    page = context.new_page()
    page.goto(f"{box.url}/works/{work.id}/")
    _wait_for(page, ".message", "Hanging.")
    tools = context.new_cdp_session(page)
    work.release()
    for events in (10_000, 50_000, 100_000):
        page.wait_for_function(
            "least => [...document.querySelectorAll('.tool')].at(-1)?.textContent.match(/\\d+/)[0] >= least",
            arg=events // 2 - 1,
            timeout=PATIENCE_MS,
        )
        tools.send("HeapProfiler.collectGarbage")
        heap = tools.send("Runtime.getHeapUsage")["usedSize"] / MIB
        nodes = page.evaluate("document.querySelectorAll('*').length")
        web, worker = (box.child(name).memory_info().rss / MIB for name in ("web", "worker"))
        print(
            f"Watched {events:>7,} events: {nodes:,} elements, script heap {heap:.1f} MiB, "
            f"web process {web:.0f} MiB, worker {worker:.0f} MiB"
        )
    page.close()


def run(box: Box) -> bool:
    small = _work(box, "small", events=100, files=2, check="true")
    large = _work(box, "large", events=100_000, files=2000, check=LARGE_LOG)
    small.release()
    small.completes()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        _load(context, box.link, "a", "Board")
        _watch(box, context, large)
        large.completes()
        few, many, few_files, many_files_ms = _medians(
            lambda: _load(context, f"{box.url}/works/{small.id}/", ".tool", "module_49.py"),
            lambda: _load(context, f"{box.url}/works/{large.id}/", ".tool", "module_49999.py"),
            lambda: _load(context, f"{box.url}/works/{small.id}/changes/", ".line", "return 0"),
            lambda: _load(context, f"{box.url}/works/{large.id}/changes/", ".line", "return 0"),
        )
    print(f"Timeline usable: {few:.0f} ms with 100 events, {many:.0f} ms with 100,000 and a 50 MB log")
    print(f"Ratio: {many / few:.2f} (target: at most {TARGET_RATIO})")
    print(f"First diff shown: {few_files:.0f} ms with 2 files, {many_files_ms:.0f} ms with 2,000")
    return many <= TARGET_RATIO * few
