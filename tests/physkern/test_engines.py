import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from physkern.engines import Interactions, WeightedSelector

keys = st.lists(st.integers(0, 5) | st.just(2**63 - 1), min_size=1, max_size=3).map(tuple)


@given(st.lists(st.tuples(keys, st.none() | st.floats(allow_nan=False)), max_size=60))
def test_interactions_behave_as_a_dict(steps):
    table, plain = Interactions(), {}
    for key, payload in steps:
        if payload is None:
            del table[key]
            plain.pop(tuple(sorted(key)), None)
        else:
            table[key] = plain[tuple(sorted(key))] = payload
    assert dict(table) == plain == dict(pickle.loads(pickle.dumps(table)))
    assert [table.find([key])[0] for key in table] == table.ids.tolist()


def test_interactions_take_their_own_arrays_and_read_only_or_strided_ones():
    table = Interactions(ordered=True)
    table.insert(np.arange(12, dtype=np.uint8).reshape(2, 6).T[::2], np.arange(6.0)[::2])
    table.insert(table.nodes[:, ::-1], table.payloads[::-1])
    table.insert(table.nodes, table.payloads[::-1])
    assert table.payloads.tolist() == [0, 2, 4, 4, 2, 0]
    assert table.remove(table.nodes).tolist() == list(range(6))
    assert not table


@given(st.lists(st.integers(0, 2**57), min_size=1, max_size=40), st.data())
def test_an_index_owns_its_first_and_last_ticket(weights, data):
    selector = pickle.loads(pickle.dumps(WeightedSelector(np.ones(len(weights), int))))
    selector.update(range(len(weights)), weights)
    exclude = data.draw(st.none() | st.integers(0, len(weights) - 1))
    ticket = 0
    for index, weight in enumerate(weights):
        if weight and index != exclude:
            assert (
                selector.select_many([ticket, ticket + weight - 1], exclude=exclude).tolist() == [index] * 2
            )
            ticket += weight
    assert selector.select(ticket, exclude=exclude) is None
