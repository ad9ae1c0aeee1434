"""What a replay says of the rules that span cases and cells."""

SUITE = """
@check(kernel=lambda x: x * np.nan, reference=lambda x: x + np.nan, reproducible=True)
def empty(data):
    return {"x": data.random_field(3)}
"""


def test_a_replay_that_passes_says_what_a_run_would_still_refuse(project):
    project.suite("nan", SUITE)
    project.run(expect=1)
    (row,) = project.table().itertuples()
    said = project.call(row.replay, shell=True).stdout
    assert f"note: a run gives ERROR if the other cases are alike: {row.message}" in said
    assert "same digest in every cell" in said
