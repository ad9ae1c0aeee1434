import json
import math
import pickle
from itertools import islice

import numpy as np
import pytest
import randomgen
from hypothesis import given, settings
from hypothesis import strategies as st

from physkern.random import IndexedRng, StatefulRng, _bits, _generators, choices, shuffled

words = st.integers(0, 2**64 - 1)
methods = st.sampled_from(list(_generators.METHODS))


def starting_from(method, state):
    rng = StatefulRng(0, method)
    rng.state = [state] * 32
    return rng


def draws(rng, n, dtype="u8"):
    """The next n raw draws of lane 0."""
    return rng.fill_integers(np.empty((32, n), dtype), 0, np.iinfo(dtype).max)[0].tolist()


def from_words(method, seed_words):
    return starting_from(method, _generators.seed_lane(_generators.METHODS[method], seed_words))


def little_endian(octets):
    return np.frombuffer(bytes(octets), "<u8").tolist()


def pcg32(state, stream):
    """The 32-bit generator behind rand's own tests, and behind its `seed_from_u64`."""
    while True:
        x, turn = (state >> 18 ^ state) >> 27 & 0xFFFFFFFF, state >> 59
        yield (x >> turn | x << 32 - turn) & 0xFFFFFFFF
        state = (state * 6364136223846793005 + stream) % 2**64


def rand_test_words(seed, bits, n):
    stream = 11634580027462260723 * 2 % 2**64 + 1
    halves = list(islice(pcg32(seed + stream & 2**64 - 1, stream), 1, 1 + n * bits // 32))
    return np.array(halves, "<u4").view(f"<u{bits // 8}").tolist()


def giving(next_words):
    """A generator whose lane k draws `next_words[k]` next."""
    rng = StatefulRng(0)
    state = rng.state
    for lane, word in enumerate(next_words):
        state[lane, 0], state[lane, 3] = 0, (word >> 23 | word << 41) % 2**64
    rng.state = state
    return rng


@pytest.fixture
def known(shared_data):
    return json.loads((shared_data / "rng/known_answers.json").read_text())


@pytest.fixture
def stable(shared_data):
    return json.loads((shared_data / "rng/rand_value_stability.json").read_text())


def test_published_splitmix64(known):
    (vector,) = known["splitmix64"]["vectors"]
    states = [(vector["seed"] + k * int(_bits.GOLDEN)) % 2**64 for k in range(len(vector["u64"]))]
    assert [_bits.mix(np.uint64(state)) for state in states] == vector["u64"]


def test_published_xoshiro(known):
    for vector in known["xoshiro256pp"]["vectors"]:
        state = vector.get("state") or _generators.master_state(vector["seed_from_u64"]).tolist()
        assert draws(starting_from("small_rng", state), len(vector["u64"])) == vector["u64"]


@pytest.mark.parametrize(("method", "size"), [("pcg64", 4), ("pcg64_mcg", 2)])
def test_published_pcg(known, method, size):
    (vector,) = known[method]["vectors"]
    rng = from_words(method, [vector["initstate"], 0, 2 * vector.get("stream", 0), 0][:size])
    assert draws(rng, len(vector["u64"])) == vector["u64"]

    built = known[method]["rand_construction"]
    rng = from_words(method, little_endian(built["seed_bytes"]))
    assert draws(rng, 1) == [built["from_seed_first_u64"]]
    assert draws(from_words(method, draws(rng, size)), 1) == [built["then_from_rng_of_it_first_u64"]]
    expanded = np.array(list(islice(pcg32(0, 11634580027462260723), 1, 1 + 2 * size)), "<u4")
    assert draws(from_words(method, expanded.view("<u8").tolist()), 1) == [built["seed_from_u64_0_first_u64"]]


def test_published_chacha(known):
    assert len(known["chacha"]["vectors"]) == 28
    for vector in known["chacha"]["vectors"]:
        state = [*little_endian(vector["key_bytes"]), vector["counter"], vector["stream"], 0]
        rng = starting_from(f"cha_cha{vector['rounds']}", state)
        assert draws(rng, len(vector["u32"]), "u4") == vector["u32"]
    for built in known["chacha"]["rand_construction"]:
        method = f"cha_cha{built['rounds']}"
        name, dtype = ("u32", "u4") if "from_seed_first_u32" in built else ("u64", "u8")
        rng = from_words(method, little_endian(built["seed_bytes"]))
        assert draws(rng, 1, dtype) == [built[f"from_seed_first_{name}"]]
        assert draws(from_words(method, draws(rng, 4)), 1, dtype) == [
            built[f"then_from_rng_of_it_first_{name}"]
        ]


def test_published_integers(stable):
    assert len(stable["uniform_int"]) == 4
    for vector in stable["uniform_int"]:
        bits, kind = vector["word_bits"], vector["type"]
        inputs = rand_test_words(vector["test_seed"], bits, 6)
        assert inputs[3:] == vector["input_words"]
        out = np.empty(6, {"i64": "i8", "u64": "u8", "usize": "u8", "i32": "i4"}[kind])
        rng = giving([word << 64 - bits for word in inputs])
        rng.fill_integers(out, vector["low"], vector["high_inclusive"], usize=kind == "usize")
        assert out.tolist() == vector["sample_single_first"] + vector["uniform_new_inclusive"]


def test_published_reals_and_bernoulli(stable):
    vector = stable["uniform_f64"]
    rng = giving(rand_test_words(vector["test_seed"], 64, 3) + vector["input_words"])
    out = rng.fill_uniform(np.empty(6), vector["low"], vector["high"])
    assert out.tolist() == vector["sample_single_first"] + vector["uniform_new"]

    vector = stable["bernoulli"]
    assert (
        giving(vector["input_words"]).fill_bernoulli(np.empty(10, bool), vector["p"]).tolist()
        == vector["expected"]
    )

    vector = stable["standard_f64"]
    assert [_bits.to_unit(np.uint64(word)) for word in vector["input_words"]] == vector["expected"]


def test_published_lattice_comes_from_its_seed(shared_data):
    lattice = json.loads((shared_data / "pip_json/fixtures.json").read_text())[2]
    assert shuffled([1, 2, 3, 4], lattice["initialization_rng"]["seed"]).tolist() == lattice["values"]


@settings(max_examples=20)
@given(words, st.integers(1, 1200))
def test_pcg64_agrees_with_numpy(seed, n):
    rng, oracle = StatefulRng(seed, "pcg64"), np.random.PCG64()
    low, high, add_low, add_high = rng.state[0].tolist()
    oracle.state = oracle.state | {"state": {"state": high << 64 | low, "inc": add_high << 64 | add_low}}
    assert draws(rng, n) == oracle.random_raw(n).tolist()


@settings(max_examples=20)
@given(words, st.sampled_from([8, 12, 20]), st.lists(st.integers(1, 700), min_size=1, max_size=3))
def test_chacha_agrees_with_randomgen(seed, rounds, sizes):
    rng = StatefulRng(seed, f"cha_cha{rounds}")
    oracle = randomgen.ChaCha(
        key=int.from_bytes(rng.state[0, :4].astype("<u8").tobytes(), "little"), rounds=rounds
    )
    assert [word for n in sizes for word in draws(rng, n)] == oracle.random_raw(sum(sizes)).tolist()


@given(words, st.integers(0, 2**62), st.integers(1, 70))
def test_vector_lanes_and_tails_have_the_bits_of_single_samples(seed, start, n):
    rng = IndexedRng(seed)
    singles = np.array([0 + rng.normal(1, 2, start + i, 0) for i in range(n)])
    assert rng.fill_normal(np.empty(n), step=1, domain=2, start=start).tobytes() == singles.tobytes()


def test_normals_stay_within_five_ulp_of_libm():
    rng, n = IndexedRng(1), 20_000
    expected = np.array(
        [
            math.sqrt(-2 * math.log(rng.unit(0, 0, i, 0) + 2**-54))
            * math.cos(math.tau * rng.unit(0, 0, i, 0, 1))
            for i in range(n)
        ]
    )
    np.testing.assert_array_max_ulp(rng.fill_normal(np.empty(n)), expected, 5)


@given(st.data(), st.sampled_from(np.typecodes["AllInteger"]), st.none() | methods, st.integers(0, 100))
def test_integers_stay_in_their_range_and_in_their_array(data, dtype, method, n):
    values = st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max)
    low, high = sorted([data.draw(values), data.draw(values)])
    guarded = np.full(n + 2, 77, dtype)
    (StatefulRng(3, method) if method else IndexedRng(3)).fill_integers(guarded[1:-1], low, high)
    assert guarded[0] == guarded[-1] == 77
    assert all(low <= value <= high for value in guarded[1:-1].tolist())


@given(words, st.lists(st.just(0.0) | st.floats(0, 1e300), min_size=1, max_size=60).filter(any))
def test_an_option_of_no_weight_is_never_chosen(seed, weights):
    assert choices(weights, 50, seed, weights).all()


def test_a_refused_fill_or_state_leaves_the_generator_as_it_was():
    rng = StatefulRng(1)
    before = rng.state
    with pytest.raises(ValueError, match="low must not exceed"):
        rng.fill_uniform(np.empty(9), 1, 0)
    with pytest.raises(ValueError, match="zeros"):
        rng.state = np.zeros_like(before)
    assert (rng.state == before).all()


def test_a_pickled_generator_goes_on_where_it_was():
    rng = StatefulRng(1, "cha_cha8")
    draws(rng, 3, "u4")
    assert draws(pickle.loads(pickle.dumps(rng)), 9) == draws(rng, 9)


def test_options_and_values_keep_their_type():
    assert set(choices(["up", "down"], (4, 8), 1).flat) == {"up", "down"}
    assert sorted(shuffled([2**100, 1, 2], 1)) == [1, 2, 2**100]
