"""Tables and drawings, as a browser shows them."""

import os
import pathlib
import shutil
import subprocess
import sys

import pytest

import gravel

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</div></script><b id='bold'>&amp;\"<!-- $x$"
EVERYTHING = "MATCH p = ()-->() RETURN p"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file, with no network. It must raise no error and ask for nothing."""
    context = browser.new_context(offline=True, viewport={"width": 1000, "height": 640})
    page = context.new_page()
    path = tmp_path / "page.html"
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.screenshot(path=tmp_path / "page.png")
    context.close()
    assert problems == []


def fill(conn):
    conn.execute("CREATE NODE TABLE City(name STRING, people INT64, PRIMARY KEY(name))")
    conn.execute(
        """CREATE (a:Person {name: 'Ada', number: 9007199254740993}), (b:Person {name: 'Bo'}),
                  (c:Person {name: 'Çelik'}), (o:City {name: 'Oslo', people: 700000}),
                  (a)-[:KNOWS {since: date('2020-01-02')}]->(b), (b)-[:KNOWS]->(a),
                  (a)-[:PAID]->(b), (b)-[:KNOWS]->(c), (c)-[:PAID]->(c),
                  (a)-[:LIVES_IN]->(o), (c)-[:LIVES_IN]->(o)"""
    )
    return conn


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def disc(page, caption):
    return page.locator(".node", has_text=caption).locator("circle")


def test_a_result_is_drawn_and_answers_to_the_mouse(conn, show):
    page = show(fill(conn).execute(EVERYTHING).draw().html)
    assert sorted(texts(page, ".node text")) == ["Ada", "Bo", "Oslo", "Çelik"]
    assert sorted(texts(page, "figcaption span")) == ["City (1)", "Person (3)"]
    paths = [path.get_attribute("d") for path in page.locator(".relationship path").all()]
    assert len(set(paths)) == 7
    disc(page, "Ada").click()
    assert texts(page, "aside td") == ["Ada", "9007199254740993"]
    disc(page, "Oslo").hover()
    page.mouse.down()
    page.mouse.move(200, 400, steps=3)
    page.mouse.up()
    page.wait_for_function("() => document.elementFromPoint(200, 400).tagName === 'circle'")


def test_the_schema(conn, show):
    page = show(fill(conn).draw_schema().html)
    assert sorted(texts(page, ".node text")) == ["City", "Person"]
    assert sorted(texts(page, ".relationship text")) == ["KNOWS", "LIVES_IN", "PAID"]
    disc(page, "City").click()
    assert texts(page, "aside p, aside td") == ["City (1)", "STRING PRIMARY KEY", "INT64"]


def test_values_stay_text(conn, show):
    name = f"`{MARKUP}`"
    create = f"CREATE p = (n:{name} {{{name}: $text}})-[:{name}]->() RETURN p, $text AS {name}"
    result = conn.execute(create, {"text": MARKUP})
    page = show(result.draw().html)
    page.locator(".node circle").first.click()
    assert texts(page, "aside p, aside th, aside td") == [MARKUP] * 3
    assert texts(page, ".relationship title") == [MARKUP]
    for html in [result.draw().html, conn.draw_schema().html, result._repr_html_()]:
        page = show(html)
        assert page.locator("b").count() == 0
        assert MARKUP in texts(page, "td")


def test_a_notebook_gets_a_frame(conn, show):
    picture = fill(conn).execute("MATCH (:Person)-[r]->(c:City) RETURN {a: [r]}, c").draw()
    frame = show(picture._repr_html_()).frame_locator("iframe")
    disc(frame, "Oslo").click()
    assert sorted(texts(frame, "figcaption span")) == ["(not returned) (2)", "City (1)"]


def test_what_is_left_out_is_said(conn, show):
    result = conn.execute("UNWIND range(1, 60) AS i CREATE (n {id: i}) RETURN n, i, null AS none")
    page = show(result._repr_html_())
    assert texts(page, "tbody tr:first-child td") == ["({id: 1})", "1", "null"]
    assert texts(page, "p") == ["The first 50 of 60 rows"]
    assert texts(show(result.draw(limit=60).html), ".warning") == []
    page = show(result.draw(limit=10).html)
    assert page.locator(".node").count() == 10
    assert "Only the first 10 nodes" in texts(page, ".warning")[0]


def test_nothing_to_draw(conn, tmp_path):
    conn.draw_schema().save(tmp_path / "schema.html")
    assert "<p>0 rows</p>" in (tmp_path / "schema.html").read_text()
    assert "<script" not in conn.execute("RETURN 1").draw().html
    assert conn.execute("CREATE ()")._repr_html_() is None


def test_the_shell_writes_the_same_pages(tmp_path):
    with gravel.Database(tmp_path / "graph") as db:
        conn = fill(db.connect())
        pages = [conn.draw_schema().html, conn.execute(EVERYTHING).draw().html]
    packages = pathlib.Path(gravel.__file__).absolute().parents[1]
    for arguments, page in zip([[], ["-c", f"RETURN 1; {EVERYTHING}"]], pages, strict=True):
        command = [sys.executable, "-m", "gravel", "draw", tmp_path / "graph", *arguments]
        printed = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(packages)})
        assert printed.decode() == page
