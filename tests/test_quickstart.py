import csv
import io
import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.compiled

SCRIPT = Path(__file__).parents[1] / "examples" / "quickstart.py"
ROWS = [["label", "text"]] + [
    [label, f"{text} {i}"]
    for i in range(5)
    for label, text in (
        ("en", 'so "this, that; the other'),
        ("pt", "não é isto; ou, aquilo"),
    )
]


@pytest.fixture
def run(monkeypatch, capsys):
    def run_quickstart(*arguments):
        monkeypatch.setattr("sys.argv", [str(SCRIPT), *map(str, arguments)])
        runpy.run_path(str(SCRIPT))
        return capsys.readouterr().out

    return run_quickstart


def save(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def test_three_jobs(run):
    assert "Memory: order 3" in run()


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {"delimiter": ";"}),
        (ROWS, {"delimiter": "\t", "quoting": csv.QUOTE_NONE, "quotechar": None}),
        (ROWS, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}),
        (ROWS, {"encoding": "utf-8-sig"}),
        ([[], *ROWS[:4], [], ["", ""], *ROWS[4:], []], {"delimiter": ";"}),
        ([["Text", "id", " Label"]] + [[b, 0, a] for a, b in ROWS[1:]], {}),
    ],
)
def test_tables_as_people_save_them(run, tmp_path, rows, options):
    expected = run(save(tmp_path / "clean.csv", ROWS))
    assert "10 texts: 5 en, 5 pt" in expected
    assert run(save(tmp_path / "saved.csv", rows, **options)) == expected


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {"encoding": "cp1252"}, "not UTF-8"),
        (ROWS[1:], {}, "must name 'label' and 'text'"),
        ([], {}, "must name"),
        ([*ROWS, ["en", "too", "many"]], {}, "line 12"),
        (ROWS[:4], {}, "two texts each"),
    ],
)
def test_unreadable_tables_are_explained(run, tmp_path, rows, options, message):
    with pytest.raises(SystemExit, match=message):
        run(save(tmp_path / "saved.csv", rows, **options))


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_prints_on_a_console_that_lacks_a_letter(run, tmp_path, monkeypatch, encoding):
    rows = [[label.replace("pt", "português → ő"), text] for label, text in ROWS]
    console = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    run(save(tmp_path / "table.csv", rows))
    assert rb"\u2192 \u0151" in console.buffer.getvalue()


def test_the_help_desk_example(shared, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["", str(shared / "data/tasks/helpdesk.csv")])
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "helpdesk.py"))
    assert "of tickets: 1 8 6 end" in capsys.readouterr().out


@pytest.mark.parametrize(("n_columns", "direction"), [(2, 1), (3, -1)])
def test_an_event_log(run, tmp_path, n_columns, direction):
    steps = [("open", 9), ("fix", 10), ("close", 11)]
    rows = [[case, *step] for step in steps[::direction] for case in range(30)]
    table = [row[:n_columns] for row in [["Case", "Event", "Time"], *rows]]
    assert "open fix close (end)" in run(save(tmp_path / "log.csv", table))
