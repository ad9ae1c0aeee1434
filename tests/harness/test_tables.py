import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from kernelproof import tables

AWKWARD = st.sampled_from(["=1+1", "NA", "007", "a\tb", 'say "x"', "\\t", "'", "a\nb", ""])


@given(st.lists(st.text() | AWKWARD, min_size=1, max_size=5))
def test_any_name_reads_back_from_one_line_that_is_no_formula(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "table.tsv"
    tables.write(path, pd.DataFrame({"check": names, "values": 1}))
    lines = path.read_text().splitlines()[1:]
    assert [line.count("\t") for line in lines] == [1] * len(names)
    assert not any(line.lstrip('"').startswith(tuple("=+-@")) for line in lines)
    assert tables.read(path)["check"].tolist() == names
