import pytest

from perdure import InvalidValue
from perdure.cli.values import assign, read_json_file


def sample():
    return {"model": {"name": "small", "stops": ["a", "b"]}, "a.b/~": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_is_read_as_an_editor_saved_it(tmp_path, encoding):
    (file := tmp_path / "input.json").write_bytes('{\r\n\t"city": "Łódź"\r\n}\r\n'.encode(encoding))
    assert read_json_file(str(file)) == {"city": "Łódź"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n  "a": 1\n  "b": 2\n}', "line 3, column 3"),
        (b"", "line 1, column 1, where it has nothing more"),
        (b"// note\n{}", "where it has '// note'"),
        ('"café"'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 100_000, "nested deeper"),
    ],
    ids=["syntax", "empty", "comment", "encoding", "depth"],
)
def test_a_file_that_is_not_json_is_refused_with_the_place(tmp_path, content, message):
    (file := tmp_path / "input.json").write_bytes(content)
    with pytest.raises(InvalidValue, match=message):
        read_json_file(str(file))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7", 7),
        ('"7"', "7"),
        ("null", None),
        ('{"a": [true]}', {"a": [True]}),
        ("x = y", "x = y"),
        ("[INST] be brief", "[INST] be brief"),
        ("NaN", "NaN"),
        ("", ""),
    ],
)
def test_a_value_is_json_or_else_plain_text(text, value):
    assert assign(sample(), f"model.name={text}")["model"]["name"] == value


def test_a_path_is_dotted_or_a_pointer_or_empty():
    assert assign(sample(), "model.stops.1=c")["model"]["stops"] == ["a", "c"]
    assert assign(sample(), "/a.b~1~0=2") == sample() | {"a.b/~": 2}
    assert assign("old", "=new") == "new"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.nam=x", "model has no key 'nam'. Did you mean name. Its keys are: name, stops"),
        ("model.stops.2=x", "model.stops has no item '2'. It is a list of 2"),
        ("/model/stops/-1=x", "no item '-1'"),
        ("model.name.first=x", "model.name is neither an object nor a list"),
        ("model.stops=[a]", "not JSON .*column 2"),
        ("model.name", "PATH=VALUE"),
    ],
)
def test_an_assignment_that_cannot_work_says_what_there_is(assignment, message):
    with pytest.raises(InvalidValue, match=message):
        assign(sample(), assignment)
