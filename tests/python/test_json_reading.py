"""JSON and JSON Lines as sources."""

import json
import random
from decimal import Decimal

import pytest

import gravel

ROWS = [{"id": 1, "tags": ["é\n", None], "at": {"x": 1.5}}, {"id": 2, "tags": [], "late": True}]


@pytest.fixture
def read(tmp_path):
    def read_text(content, name="rows.json", tail="RETURN *"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        with gravel.Database(None) as database:
            return list(database.connect().execute(f"LOAD FROM '{tmp_path / name}' {tail}"))

    return read_text


@pytest.mark.parametrize("name", ["rows.json", "rows.jsonl", "rows.txt"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        "\ufeff" + json.dumps(ROWS, indent=2, ensure_ascii=False) + "\n\n",
        "\r\n\r\n".join(json.dumps(row) for row in ROWS),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        "".join(json.dumps(row) for row in ROWS),
    ],
    ids=["array", "indented array", "lines", "indented rows", "joined rows"],
)
def test_layouts_are_detected(read, content, name):
    assert read(content, name) == [[1, ["é\n", None], {"x": 1.5}, None], [2, [], None, True]]


def test_numbers_stay_exact(read):
    numbers = [
        "9223372036854775807",
        "70000000000000000001",
        "0.1",
        "0.1234567890123456789012",
        "9" * 50,
    ]
    assert read("[" + ", ".join(numbers) + "]") == [
        [2**63 - 1],
        [Decimal("70000000000000000001")],
        [0.1],
        [Decimal("0.1234567890123456789012")],
        ["9" * 50],
    ]


def test_integers_join_floats_only_if_unchanged(read):
    assert repr(read('{"a": 1, "b": 9007199254740993}\n{"a": 0.5, "b": 0.5}')) == repr(
        [[1.0, 9007199254740993], [0.5, 0.5]]
    )


@pytest.mark.parametrize("is_array", [False, True])
def test_large_files_keep_order_and_late_keys(read, is_array):
    rows = [{"id": key, "text": '}],"\\' * (key % 9)} for key in range(160_000)] + [{"late": "x"}]
    content = json.dumps(rows, indent=0) if is_array else "\n".join(map(json.dumps, rows))
    assert read(content) == [[row.get("id"), row.get("text"), row.get("late")] for row in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n\n{"a": tru}\n', "line 3: Not valid JSON.*'tru'"),
        ('{"a": 1}\n{"a": 1} x\n', "line 2: Not valid JSON"),
        ('{"a": 1}\n{"a": {"b": 1}\n', "line 2: Not valid JSON"),
        ('[\n{"a": 1},\n{"a": 007}\n]', "line 3: Not valid JSON"),
        ('{"a": 1, "a": 2}', "line 1: .*key 'a' twice"),
        ('[{"a": 1}, {"a": 2}', "cut short"),
        ('{"a": ' + "[" * 200 + "]" * 200 + "}", "nested more than 128"),
    ],
    ids=range(7),
)
def test_errors_name_the_place(read, content, message):
    with pytest.raises(gravel.Error, match=message):
        read(content)


def random_value(generator, depth):
    def text():
        return "".join(
            generator.choices('a"\\/\n\x01é€😀 {', k=generator.choice([0, 1, 3, 14, 40]))
        )

    kind = generator.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_value(generator, depth + 1) for _ in range(generator.randrange(4))]
    if kind == 6:
        return {text(): random_value(generator, depth + 1) for _ in range(generator.randrange(4))}
    number = generator.getrandbits(64) - 2**63 >> generator.randrange(64)
    return [None, generator.random() < 0.5, number, number / 7e9, text()][kind]


def refuse_repeats(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return dict(pairs)


def test_damaged_rows_are_judged_as_python_judges_them(conn, tmp_path):
    generator = random.Random(1)
    lines = ['{"id": -1, "v": {}}']
    expected = [[-1, {}]]
    for key in range(8000):
        text = json.dumps(random_value(generator, 0), ensure_ascii=key % 3 == 0)
        place = generator.randrange(len(text) + 1)
        damage = generator.choice(["", "", *'"\\,:[]{} \t'])
        text = text[:place] + damage + text[place + (damage != "" and key % 2) :]
        lines.append(f'{{"id":{key},"v":{{"v":[{text}]}}}}')
        try:
            row = json.loads(lines[-1], object_pairs_hook=refuse_repeats)
            json.dumps(row, ensure_ascii=False).encode()
            expected.append([key, row["v"]])
        except ValueError:
            # Gravel also reads a number that starts with its point.
            if any(f"{mark}." in "".join(lines[-1].split()) for mark in ",[:-"):
                lines.pop()
    (tmp_path / "rows.jsonl").write_text("\n".join(lines), encoding="utf-8")
    conn.execute(f"COPY T FROM '{tmp_path}/rows.jsonl' (ignore_errors=true)")
    assert list(conn.execute("MATCH (t:T) RETURN t.id, t.v ORDER BY t.id")) == expected


def test_copy_skips_and_counts_bad_lines(tmp_path):
    (tmp_path / "rows.jsonl").write_text(
        '{"id": 1, "day": "2024-01-31"}\n{"id": 2, "day\n{"id": 3}\n'
    )
    with gravel.Database(None) as database:
        connection = database.connect()
        connection.execute("CREATE NODE TABLE T(id INT64 PRIMARY KEY, day DATE)")
        assert list(
            connection.execute(f"COPY T FROM '{tmp_path}/rows.jsonl' (ignore_errors=true)")
        ) == [[2, 0, 1]]
        assert list(connection.execute("MATCH (t:T) RETURN t.day.month ORDER BY t.id")) == [
            [1],
            [None],
        ]
