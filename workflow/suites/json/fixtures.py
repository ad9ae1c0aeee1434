"""Documents spelled out by hand. None of them has been through physkern's writer."""

import numpy as np

F32 = ["0.0", "-0.0", "1e-45", "1.17549435e-38", "-3.4028235e38", "0.33333334", "7.038531e-26", "1.25"]
F64 = [
    "0.0",
    "-0.0",
    "5e-324",
    "2.2250738585072014e-308",
    "-1.7976931348623157e308",
    "0.3333333333333333",
    "1e23",
    "1.25",
]

INTEGER_RANGES = {
    "i8": (-128, 127),
    "i16": (-32768, 32767),
    "i32": (-2147483648, 2147483647),
    "i64": (-9223372036854775808, 9223372036854775807),
    "isize": (-9223372036854775808, 9223372036854775807),
    "i128": (-170141183460469231731687303715884105728, 170141183460469231731687303715884105727),
    "u8": (0, 255),
    "u16": (0, 65535),
    "u32": (0, 4294967295),
    "u64": (0, 18446744073709551615),
    "usize": (0, 18446744073709551615),
    "u128": (0, 340282366920938463463374607431768211455),
}


def pairs(parts):
    return [f"[{parts[k]},{parts[-k]}]" for k in range(len(parts))]


# Eight elements of each scalar, as they stand in a document.
ELEMENTS = {
    **{
        name: [str(x) for x in (0, 1, low, high, 0, low + 1, high - 1, 17)]
        for name, (low, high) in INTEGER_RANGES.items()
    },
    "f32": F32,
    "f64": F64,
    "complex_f32": pairs(F32),
    "complex_f64": pairs(F64),
}


def storage(backend, scalar, shape, elements, kind="tensor"):
    head = f'"version":2,"scalar":"{scalar}","shape":{list(shape)}'
    if backend == "dense":
        return f'{{"kind":"{kind}",{head},"data":[{",".join(elements)}]}}'
    stored = {k: element for k, element in enumerate(elements) if element.strip("[], -0.")}
    return (
        f'{{"kind":"{kind}_sparse",{head},"indices":{list(stored)},"values":[{",".join(stored.values())}]}}'
    )


def document(backend, scalar, shape, elements):
    return f'{{"backend":"{backend}","tensor":{storage(backend, scalar, shape, elements)}}}'


def random_elements(data, scalar, n):
    """A third are zero. Floats have random bits, so they span every exponent."""
    if scalar.startswith("complex"):
        parts = [random_elements(data, scalar.removeprefix("complex_"), n) for _ in "ri"]
        return [f"[{re}, {im}] " for re, im in zip(*parts, strict=True)]
    if scalar in INTEGER_RANGES:
        low, high = INTEGER_RANGES[scalar]
        values = [low + int.from_bytes(data.rng.bytes(16)) % (high - low + 1) for _ in range(n)]
    else:
        size = {"f32": 4, "f64": 8}[scalar]
        floats = np.frombuffer(data.rng.bytes(n * size), f"f{size}")
        values = np.where(np.isfinite(floats), floats, 1).tolist()
    return [
        repr(value if keep else type(value)())
        for value, keep in zip(values, data.rng.integers(0, 3, n), strict=True)
    ]


DENSE = (
    '{"backend":"dense","tensor":{"kind":"tensor","version":2,"scalar":"f64",'
    '"shape":[2,2],"data":[1.5,0,-2,4]}}'
)
SPARSE = (
    '{"backend":"sparse","tensor":{"kind":"tensor_sparse","version":2,"scalar":"u8","shape":[2,3],'
    '"indices":[1,5],"values":[7,9]}}'
)
MATRIX = '{"kind":"matrix","version":2,"scalar":"i8","shape":[2,2],"data":[1,2,3,4]}'
CORE = (
    '{"kind":"attrs_core","version":2,"n_objects":2,"num_attrs":2,"slot_count":5,"attrs":['
    f'{{"id":1,"label":"r","scalar":"f64","payload":{DENSE}}},'
    f'{{"id":3,"label":"codes","scalar":"u8","payload":{SPARSE}}}]}}'
)
EMPTY_CORE = '{"kind":"attrs_core","version":2,"n_objects":null,"num_attrs":0,"slot_count":0,"attrs":[]}'
OBJECT = (
    f'{{"kind":"phys_obj","version":2,"meta":{{"id":17,"label":"gas","comment":"at rest"}},"core":{CORE}}}'
)
LATTICE = (
    '{"geometry":{"shape":[2,3],"boundary":"periodic","spacing":[0.5,2.0]},"values":[1,2,3,4,5,-6],'
    '"initialization_rng":{"seed":17,"method":"indexed_split_mix64"}}'
)


def edited(text, old, new):
    assert old in text, f"{old} is not in {text}"
    return text.replace(old, new, 1)
