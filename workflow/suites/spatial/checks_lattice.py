"""Index mapping, neighbours, lattice state, downsampling and JSON."""

import json

import numpy as np
import reference
from checks_laplacian import BOUNDARIES

from kernelproof import Tolerance, check
from physkern import io
from physkern.space import Geometry, Lattice, map_index

SHAPES = [(1,), (2,), (5,), (3, 1), (4, 5), (2, 3, 4), (3, 1, 2, 3)]
EXACT = {"tolerance": Tolerance.exact(), "reproducible": True}
FAR = 10**30  # like 40, a multiple of every period below; and 2**63 - 1 leaves the same remainders as 47


def map_indices(indices, extent, boundary):
    return {
        "array": map_index(indices, extent, boundary),
        "each": [map_index(index, extent, boundary) for index in indices.tolist()],
        "far": [map_index(index, extent, boundary) for index in (FAR + 1, -FAR - 1)],
        "unsigned": map_index(np.array([0, 7, 2**63 - 1], np.uint64), extent, boundary),
    }


def walk_indices(indices, extent, boundary):
    def walked(some):
        return [reference.mapped(index, extent, boundary) for index in some]

    near = walked(indices.tolist())
    return {"array": near, "each": near, "far": walked([41, -41]), "unsigned": walked([0, 7, 47])}


@check(
    kernel=map_indices, reference=walk_indices, params={"extent": [1, 2, 5], "boundary": BOUNDARIES}, **EXACT
)
def index_mapping(data, extent, boundary):
    return {"indices": np.arange(-23, 24, dtype=np.int8), "extent": extent, "boundary": boundary}


def map_coordinates(coordinates, shape, boundary):
    geometry = Geometry(shape, boundary)
    sites = geometry.site(coordinates)
    return {
        "mapped": {"coordinates": geometry.map(coordinates), "sites": sites},
        "back": geometry.coordinates(sites),
        "one_and_a_stack": (geometry.map(coordinates[0]), geometry.map(coordinates[None])),
        "neighbors": geometry.neighbors(),
        "of_last_site": geometry.neighbors(geometry.size - 1),
    }


def walk_coordinates(coordinates, shape, boundary):
    mapped, table = (
        reference.index_mapping(coordinates, shape, boundary),
        reference.neighbors(shape, boundary),
    )
    inside = mapped["coordinates"]
    return {
        "mapped": mapped,
        "back": inside,
        "one_and_a_stack": (inside[0], inside[None]),
        "neighbors": table,
        "of_last_site": table[-1],
    }


@check(
    kernel=map_coordinates,
    reference=walk_coordinates,
    params={"shape": SHAPES, "boundary": BOUNDARIES},
    **EXACT,
)
def sites_and_neighbors(data, shape, boundary):
    return {"coordinates": data.rng.integers(-20, 20, (40, len(shape))), "shape": shape, "boundary": boundary}


def initial_states(shape, value, options, weights, values, seed):
    geometry = Geometry(shape)
    return {
        "empty": Lattice.empty(geometry),
        "uniform": Lattice.uniform(geometry, value),
        "given": Lattice(geometry, values),
        "seeded_center": Lattice.seeded_center(geometry, value),
        "choices": Lattice.choices(geometry, options, seed),
        "weighted": Lattice.choices(geometry, options, seed, weights),
        "shuffled": Lattice.shuffled(geometry, values, seed),
    }


@check(
    kernel=initial_states,
    reference=reference.initial_states,
    params={"shape": [(1,), (6,), (4, 5), (3, 2, 7)], "value": [7, -2.5]},
    tolerance=Tolerance.bitwise(),
    reproducible=True,
)
def every_initial_state(data, shape, value):
    choices = {
        "options": np.array([-1, 0, 5, 9]),
        "weights": [3, 0, 1, 4],
        "seed": int(data.rng.integers(2**63)),
    }
    return {"shape": shape, "value": value, "values": np.arange(np.prod(shape)) * 0.5, **choices}


def edit_lattice(values, boundary, places):
    own = values.copy()
    lattice = Lattice(Geometry(values.shape, boundary, (0.5, 2.0)), own)
    before, read = lattice.copy(), lattice[tuple(places.T)]
    same_before = lattice == before
    for count, place in enumerate(places.tolist()):
        lattice[tuple(place)] = count if count % 2 else count + 0.5
    return {
        "read": read,
        "before": before.values,
        "after": own,
        "laplacian": lattice.laplacian(out=np.empty(values.shape)),
        "equal": [
            same_before,
            lattice == before,
            before == Lattice(Geometry(values.shape), values),
            before == 1,
        ],
        "line": Lattice(Geometry(4, boundary), values[0])[-1],
        "copied": np.shares_memory(np.array(lattice), own),
        "text": repr(Lattice(Geometry(1), [3])),
    }


def edit_array(values, boundary, places):
    inside = [reference.mapped_site(place, values.shape, boundary) for place in places]
    after = values.copy()
    for count, site in enumerate(inside):
        after[site] = count if count % 2 else count + 0.5
    return {
        "read": [values[site] for site in inside],
        "before": values,
        "after": after,
        "laplacian": reference.laplacian(after, (0.5, 2.0), boundary).value,
        "equal": [True, False, False, False],
        "line": values[0, reference.mapped(-1, 4, boundary)],
        "copied": False,
        "text": "Lattice(Geometry(shape=(1,), boundary='periodic', spacing=(1.0,)), array([3]))",
    }


@check(kernel=edit_lattice, reference=edit_array, params={"boundary": BOUNDARIES}, **EXACT)
def lattice_state(data, boundary):
    values = data.rng.integers(100, 900, (5, 4)).astype(float)
    return {"values": values, "boundary": boundary, "places": data.rng.integers(-9, 9, (12, 2))}


def downsample(values, target):
    lattice = Lattice(Geometry(values.shape, "neumann", 0.5), values)
    coarse = lattice.downsample(target), lattice.downsample(Geometry(target, "reflective", 3))
    return tuple((new.values, new.geometry.boundary, new.geometry.spacing) for new in coarse)


def pick_sites(values, target):
    coarse = reference.downsampled(values, target)
    wider = tuple(0.5 * old / new for old, new in zip(values.shape, target, strict=True))
    return (coarse, "neumann", wider), (coarse, "reflective", (3.0,) * len(target))


@check(
    kernel=downsample,
    reference=pick_sites,
    params={"shapes": [((10,), (4,)), ((7, 9), (3, 4)), ((6, 4), (6, 4)), ((5, 8, 11), (1, 4, 10))]},
    **EXACT,
)
def downsampling(data, shapes):
    return {"values": data.random_field(*shapes[0]), "target": shapes[1]}


def through_json(text):
    lattice = io.loads(text)
    geometry = lattice.geometry
    fields = [geometry.shape, geometry.boundary, geometry.spacing, lattice.initialization_rng]
    return (
        lattice.values,
        json.dumps(fields),
        json.dumps(json.loads(io.dumps(lattice.copy())), sort_keys=True),
    )


def through_plain_json(text):
    document = json.loads(text)
    geometry, rng = document["geometry"], document["initialization_rng"]
    fields = [
        geometry["shape"],
        geometry["boundary"],
        geometry["spacing"],
        rng and [rng["seed"], rng["method"]],
    ]
    values = np.reshape(document["values"], geometry["shape"])
    return values, json.dumps(fields), json.dumps(document, sort_keys=True)


@check(
    kernel=through_json,
    reference=through_plain_json,
    params={"boundary": BOUNDARIES, "rng": [None, "pcg64"]},
    tolerance=Tolerance.bitwise(),
    reproducible=True,
)
def lattice_json(data, boundary, rng):
    document = {
        "values": (data.random_field(6) if rng else data.rng.integers(-9, 9, 6)).tolist(),
        "initialization_rng": rng and {"method": rng, "seed": 2**64 - 1},
        "geometry": {"shape": [3, 2], "boundary": boundary, "spacing": [0.1, 2.0]},
    }
    return {"text": json.dumps(document)}


def write_seeded(seed):
    geometry = Geometry((2, 2))
    lattices = Lattice.shuffled(geometry, [1, 2, 3, 4], seed), Lattice.choices(geometry, [8], seed)
    return tuple(json.dumps(json.loads(io.dumps(lattice)), sort_keys=True) for lattice in lattices)


def published(seed):
    """The shuffle is the one that the crate physics_in_parallel 4.1 writes for this seed."""
    return tuple(
        '{"geometry": {"boundary": "periodic", "shape": [2, 2], "spacing": [1.0, 1.0]}, '
        f'"initialization_rng": {{"method": "indexed_split_mix64", "seed": 17}}, "values": {values}}}'
        for values in ([2, 1, 3, 4], [8, 8, 8, 8])
    )


@check(kernel=write_seeded, reference=published, reproducible=True)
def lattice_json_records_its_seed(data):
    return {"seed": 17}


def small():
    return Lattice(Geometry((2, 3)), np.arange(6))


REFUSALS = {
    "unknown_boundary": (lambda: Geometry(3, "open"), ValueError, "boundary must be one of"),
    "unknown_boundary_of_index": (lambda: map_index(0, 3, "open"), ValueError, "boundary must be one of"),
    "no_extent": (lambda: map_index(0, 0, "periodic"), ValueError, "extent must be from 1"),
    "fractional_index": (lambda: map_index(0.5, 3, "periodic"), TypeError, "index must hold"),
    "index_past_63_bits": (lambda: map_index(np.uint64(2**63), 3, "periodic"), ValueError, "signed 64-bit"),
    "no_axes": (lambda: Geometry(()), ValueError, "number of axes must be from 1 to 32"),
    "zero_extent": (lambda: Geometry((3, 0)), ValueError, f"extent must be from 1 to {2**62}"),
    "too_many_sites": (lambda: Geometry((2**32, 2**31)), ValueError, f"sites must be from 1 to {2**63 - 1}"),
    "zero_spacing": (lambda: Geometry(3, spacing=0), ValueError, "spacing must be positive"),
    "spacings_for_other_axes": (lambda: Geometry(3, spacing=(1, 1)), ValueError, "one entry for each"),
    "short_coordinates": (lambda: Geometry((2, 3)).site([1]), ValueError, "2 entries each"),
    "negative_site": (lambda: Geometry((2, 3)).neighbors(-1), IndexError, "site -1 is not"),
    "site_past_the_end": (lambda: Geometry((2, 3)).coordinates([0, 6]), IndexError, "site 6 is not"),
    "shape_for_geometry": (lambda: Lattice.empty((2, 3)), TypeError, "must be a Geometry"),
    "transposed_values": (lambda: Lattice(Geometry((2, 3)), np.ones((3, 2))), ValueError, "must have shape"),
    "one_coordinate": (lambda: small()[1], IndexError, "takes 2 coordinates"),
    "lossy_value": (lambda: small().__setitem__((0, 0), 0.5), TypeError, "must hold int64"),
    "iteration": (lambda: iter(small()), TypeError, "not iterable"),
    "upsampling": (lambda: small().downsample((2, 4)), ValueError, "cannot downsample"),
    "downsampling_to_other_axes": (lambda: small().downsample(2), ValueError, "cannot downsample"),
}

for name, (call, error, message) in REFUSALS.items():
    check(name=f"lattice_refuses_{name}", kernel=call, raises=error, match=message, reproducible=True)(
        lambda data: {}
    )
