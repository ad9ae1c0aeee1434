import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproof import config
from kernelproof.errors import UsageError


@pytest.fixture
def load(tmp_path):
    def with_file(text, *pairs):
        (tmp_path / "config.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return config.load(config.parse_pairs(pairs), tmp_path / "config.yaml")

    return with_file


def test_the_shipped_file_holds_the_defaults(root):
    assert config.load({}, root / "config/config.yaml") == config.load({}, None)


@given(
    st.lists(st.integers(1, 64), min_size=1, unique=True),
    st.sampled_from(["{}", "[{}]"]),
    st.sampled_from([",", ", "]),
)
def test_every_spelling_of_a_list(counts, brackets, comma):
    pair = "workers=" + brackets.format(comma.join(map(str, counts)))
    assert config.load(config.parse_pairs([pair]), None)["workers"] == counts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_schema_decides_what_is_a_number(load, encoding):
    loaded = load(
        "timeout: 1e-7\r\nseed: 010\r\nsuites: [no, 1]\r\nfail_fast: Yes\r\nmesh:\r\n".encode(encoding)
    )
    assert [loaded[key] for key in ("timeout", "seed", "suites", "fail_fast", "mesh")] == [
        1e-7,
        10,
        ["no", "1"],
        True,
        None,
    ]


def test_the_command_line_outranks_a_suites_own_matrix(load):
    loaded = load("per_suite: {a: {workers: 8, ranks: 2}}", "workers=2", "fail_fast=false")
    assert loaded["per_suite"] == {"a": {"ranks": [2]}} and loaded["fail_fast"] is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrokers: 2", "unknown key 'wrokers'. Did you mean 'workers'"),
        ("per_suite: {a: {rank: 2}}", "Did you mean 'ranks'"),
        ("workers: 0", "workers: 0 is less than the minimum of 1"),
        ("workers: 1.5", "workers: 1.5 is not of type 'integer'"),
        ("workers: 1 4", "workers: '1 4' is not of type 'integer'"),
        ("workers: []", "workers: .* non-empty"),
        ("timeout: nan", "timeout: 'nan' is not of type"),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("workers:2", "space after the colon"),
        ("a: " + "[" * 5000, "not valid YAML"),
    ],
    ids=range(10),
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)
