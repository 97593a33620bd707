"""The TOML files that people write."""

from __future__ import annotations

from parts import (
    ANY,
    BACKEND,
    FLAG,
    INTEGER,
    NUMBER,
    SCALAR,
    TABLE,
    TEXT,
    TEXTS,
    choice,
    described,
    either,
    list_of,
    map_of,
    one_or_many,
    only,
)

EXPRESSION = described(TEXT, "An expression, in Python's syntax")
SIZE = described(either(TEXT, NUMBER), "A number or an expression")
DURATION = described(either(TEXT, NUMBER), "Such as 250ms, 10s or 2m")
COMMAND = described({**list_of(SCALAR), "minItems": 1}, "A program and its arguments; no shell reads it")
VARIABLES = map_of(SCALAR)

RUNTIME = only(
    {
        "id!": TEXT,
        "os arch": one_or_many(TEXT),
        "libc": choice("glibc musl"),
        "when": EXPRESSION,
        "binary": described(TEXT, "A library, program, wheel or folder that states what is left out here"),
        "meta": described(TABLE, "Anything; the answer returns it"),
        "backend!": BACKEND,
        "toolkit min_glibc min_driver min_api": described(TEXT, "A version, in quotes"),
        "targets": described(
            TEXTS, "Such as sm_90a, compute_90 or gfx1100; without them it runs on every GPU of its back end"
        ),
        "bundles_libraries": described(FLAG, "Otherwise the host needs a toolkit of that major"),
        "cpu_features": TEXTS,
        "rank": described(INTEGER, "Added to the back end's base rank"),
    }
)
MANIFEST = only({"app": TEXT, "runtime!": list_of(RUNTIME)})

ENTRY = {
    "name": TEXT,
    "when": EXPRESSION,
    "include": described(one_or_many(TEXT), "Plain TOML files of values"),
    "set": TABLE,
    "compute": described(TABLE, "Keys and their expressions"),
    "evidence": described(TEXT, "What was measured"),
}
RECIPE = {
    **ENTRY,
    "device!": described(TABLE, "The facts of the exact device"),
    "waives": described(one_or_many(TEXT), "Names of guards"),
    "depends": described(
        list_of(only({"file folder package hash version": TEXT, "bytes": INTEGER})), "What it was measured with"
    ),
}
SETTINGS = only(
    {
        "version": {"const": 1},
        "app": TEXT,
        "context": described(TABLE, "What the caller may pass, with defaults"),
        "defaults": TABLE,
        "class": described(list_of(only(ENTRY)), "Defaults for a kind of device"),
        "recipe": described(list_of(only(RECIPE)), "Values measured on exactly one device"),
        "guard": list_of(only({"name key!": TEXT, "require!": EXPRESSION})),
        "env": described(VARIABLES, "For exec and the shell formats; may hold {key}"),
    }
)

EXTRAS = {"args": one_or_many(SCALAR), "env": VARIABLES}
VALUES = one_or_many(either(SCALAR, only({"value!": SCALAR, "program": TEXT, **EXTRAS})))
PARAMETER = only(
    {
        "values": VALUES,
        "from to step factor": NUMBER,
        "probe": choice("backends"),
        "manifest": TEXT,
        "when": EXPRESSION,
        **EXTRAS,
    }
)
STREAM = choice("stdout stderr both")
FIGURE = {"regex json": TEXT, "measure": choice("time energy memory"), "stream": STREAM}
TOLERANCE = only({"rtol atol": NUMBER})
GATE = only(
    {
        "stream": STREAM,
        "contains regex": one_or_many(SCALAR),
        "proof": described(one_or_many(SCALAR), "Text that shows that the requested path ran"),
        "same_output": described(FLAG, "False waives the gate that a timed job gets by default"),
        "numbers tolerance": TOLERANCE,
        "ignore file": TEXT,
        "file_type": choice("f64 f32 f16 bf16 fp8 i64 i32 i16 i8 u8"),
        "cosine": NUMBER,
        "checker": COMMAND,
    }
)
ARGUMENT = only(
    {
        "name": TEXT,
        "type!": {**TEXT, "examples": ["f64", "f32", "f16", "bf16", "fp8", "i8", "i32", "i64", "u8", "u32"]},
        "value": either(SIZE, FLAG),
        "count": SIZE,
        "fill": described(either(TEXT, NUMBER), "random, or a number"),
        "file": described(TEXT, "A .npy file"),
        "expect": described(either(TEXT, NUMBER), "A .npy file, or a number"),
        "formula expect_formula": described(TEXT, "An expression in the index i"),
        "range": list_of(NUMBER),
        "seed": INTEGER,
        "output scratch shared": FLAG,
        "rtol atol": NUMBER,
        "tensor_map": only({"shape! box!": one_or_many(SIZE), "swizzle": SIZE}),
    }
)
LAUNCHER = {
    "source entry target": TEXT,
    "options include": one_or_many(TEXT),
    "define": VARIABLES,
    "grid": described(one_or_many(SIZE), "Counted in blocks"),
    "block cluster": one_or_many(SIZE),
    "shared": SIZE,
}
KERNEL = only(
    {
        **LAUNCHER,
        "language": choice("cuda hip opencl glsl hlsl slang wgsl"),
        "arguments!": list_of(ARGUMENT),
        "reference": only({**LAUNCHER, "config": TABLE}),
        "cache": choice("warm cold"),
        "timeout": DURATION,
    }
)
JOB = only(
    {
        "app name": TEXT,
        "depends": described(
            one_or_many(either(TEXT, only({"package! python": TEXT}))),
            "A change in these files, folders or packages makes the result stale",
        ),
        "secrets": described(TEXTS, "Further variables and flags whose values no record may hold"),
        "context": TABLE,
        "contexts": list_of(TABLE),
        "space!": map_of(either(VALUES, PARAMETER, described(map_of(ANY), "A group of parameters"))),
        "baseline": described(TABLE, "What the application uses today"),
        "search": only(
            {
                "constraints": one_or_many(EXPRESSION),
                "budget seed repeats": INTEGER,
                "duration": DURATION,
                "margin reach": NUMBER,
            }
        ),
        "command": only(
            {
                "run! prepare": COMMAND,
                "warmup": INTEGER,
                "env": VARIABLES,
                "timeout": DURATION,
                "outputs": one_or_many(TEXT),
            }
        ),
        "server": only({"run! ready_command": COMMAND, "ready": TEXT, "timeout": DURATION}),
        "kernel": KERNEL,
        "metric": only({**FIGURE, "goal": choice("min max"), "unit": TEXT}),
        "limit": one_or_many(only({**FIGURE, "unit": TEXT, "min max": either(NUMBER, TEXT)})),
        "gate": GATE,
    }
)

INPUTS = {"manifest": MANIFEST, "settings": SETTINGS, "job": JOB}
