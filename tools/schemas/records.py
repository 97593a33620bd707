"""The records that rigfit writes."""

from __future__ import annotations

from parts import (
    ANY,
    BACKEND,
    FLAG,
    INTEGER,
    NUMBER,
    TABLE,
    TEXT,
    TEXTS,
    Schema,
    choice,
    fields,
    list_of,
    map_of,
    or_null,
    told,
)


def record(name: str, members: dict[str, Schema]) -> Schema:
    header: dict[str, Schema] = {
        "format!": {"const": f"rigfit.{name}"},
        "version!": {"const": 1},
        "created hostname rigfit_version": TEXT,
    }
    return fields({**header, **members})


STATUS = choice("ok absent no_device hidden unusable timeout crashed")
STATE = fields(
    {
        "status": STATUS,
        "reason library driver_version api_version": TEXT,
        "driver_cuda": told(TEXT, "The newest CUDA that the driver runs; not a toolkit"),
        "error_code": INTEGER,
        "toolkits": told(TEXTS, "The versions of the runtime libraries that load"),
    }
)
CODEC = fields({"name!": TEXT, "max_width max_height max_b_frames": INTEGER, "ten_bit b_frames": FLAG})
VIDEO = fields(
    {"codecs": list_of(CODEC), "reason": TEXT, "engines sessions_opened": INTEGER, "session_limit_reached": FLAG}
)
DEVICE = fields(
    {
        "id! name!": TEXT,
        "kind!": choice("discrete integrated cpu software"),
        "arch": told(TEXT, "Such as sm_90 or gfx1100"),
        "vendor effective_arch uuid pci_address pci_id kernel_driver partition_kind parent": TEXT,
        "compute_units cores cpu_family cpu_model subgroup_size bus_width_bits": INTEGER,
        "memory_bytes free_memory_bytes carve_out_bytes gtt_bytes": INTEGER,
        "l1_cache_bytes l2_cache_bytes l3_cache_bytes last_cache_bytes": INTEGER,
        "utilisation clock_hz max_clock_hz memory_clock_hz": NUMBER,
        "unified_memory partition is_divided": FLAG,
        "arch_features features tiers": TEXTS,
        "limits": map_of(INTEGER),
        "cooperative_matrices": list_of(fields({"m n k": INTEGER, "a b c result": TEXT})),
        "textures": fields({"supported!": FLAG, "max_1d": INTEGER, "max_2d max_3d": list_of(INTEGER)}),
        "video_encode video_decode": VIDEO,
        "apis": map_of(
            fields(
                {
                    "status": STATUS,
                    "reason cause driver driver_version api_version": TEXT,
                    "index memory_bytes": INTEGER,
                }
            )
        ),
        "sources": told(map_of(TEXT), "For each fact, where it came from"),
        "raw architecture": TABLE,
    }
)
HOST = record(
    "host",
    {
        "os! arch! target_triple kernel glibc fingerprint": TEXT,
        "container wsl drivers_loaded": FLAG,
        "memory_bytes memory_limit_bytes": INTEGER,
        "backends": told(map_of(STATE), "A back end that is not listed is absent, except cpu"),
        "sources": map_of(STATE),
        "devices": list_of(DEVICE),
        "toolchains": list_of(fields({"name! version path problem": TEXT})),
        "environment device_nodes": map_of(TEXT),
    },
)

SUBJECT = {"device! name!": TEXT, "backend!": BACKEND, "params": told(TABLE, "Part of the figure's identity")}
TELEMETRY = fields(
    {
        "looks": INTEGER,
        "readings": map_of(fields({"min! mean! max!": NUMBER})),
        "throttled_share": NUMBER,
        "throttle_reasons": TEXTS,
    }
)
MEASUREMENT = fields(
    {
        **SUBJECT,
        "value!": told(NUMBER, "In base units"),
        "low high": told(NUMBER, "An end of the interval"),
        "spread ceiling": NUMBER,
        "samples": INTEGER,
        "unit created": TEXT,
        "method": told(TEXT, "Figures are comparable only within one method"),
        "origin": choice("measured derived queried"),
        "flags": TEXTS,
        "details": TABLE,
        "telemetry": TELEMETRY,
    }
)
SKIP = fields({**SUBJECT, "reason": TEXT})
SENSOR = fields(
    {"name! source reason": TEXT, "status!": choice("ok absent not_permitted"), "value refresh_seconds": NUMBER}
)
PROFILE = record(
    "profile",
    {
        "host!": HOST,
        "measurements": list_of(MEASUREMENT),
        "skipped": list_of(SKIP),
        "recommendation": fields({"device! reason": TEXT, "backend!": BACKEND}),
        "notes": TEXTS,
        "interrupted": FLAG,
        "sensors": map_of(list_of(SENSOR)),
        "history": list_of(fields({**SUBJECT, "method kernels": TEXT, "values!": list_of(NUMBER)})),
    },
)

HARDWARE = fields({"name! arch": TEXT, "compute_units memory_gib cpu_cores cpu_family cpu_model": INTEGER})
DEPENDENCY = fields(
    {
        "path! name state python": TEXT,
        "kind": choice("file folder program program_on_path script package"),
        "hash!": told(TEXT, "Of a package, its version"),
        "listed": FLAG,
        "bytes! modified_ns!": INTEGER,
    }
)
TRIAL = fields(
    {
        "config!": TABLE,
        "value": or_null(NUMBER),
        "status": choice("ok wrong crashed timeout compile_error over_limit"),
        "reason output": TEXT,
    }
)
TUNING = record(
    "tuning",
    {
        "app job device unit rationale apply": TEXT,
        "hardware": HARDWARE,
        "backend": BACKEND,
        "context": TABLE,
        "goal": choice("min max"),
        "verdict!": choice("improved baseline_kept undecided none_passed best_found"),
        "best baseline challenger": or_null(TRIAL),
        "gain": fields({"value! low! high!": NUMBER, "pairs": INTEGER}),
        "checks": TEXTS,
        "env": map_of(TEXT),
        "depends": list_of(DEPENDENCY),
        "seed": INTEGER,
        "exhaustive interrupted": FLAG,
        "trials": list_of(TRIAL),
    },
)
TUNED = record(
    "tuned",
    {
        "app! job! evidence runtime driver folder job_file content command": TEXT,
        "hardware!": HARDWARE,
        "backend!": BACKEND,
        "context values! limit": TABLE,
        "reach": NUMBER,
        "created_ns": INTEGER,
        "secret_variables": TEXTS,
        "named_after_launcher": FLAG,
        "env job_sections": map_of(TEXT),
        "depends": list_of(DEPENDENCY),
    },
)

LEVEL = choice("override tuned recipe class default")
ORIGIN = {"level!": LEVEL, "name file": TEXT, "line": or_null(INTEGER), "value": ANY}
ANSWER = record(
    "settings",
    {
        "app device!": TEXT,
        "identity context values!": TABLE,
        "sources": map_of(fields({**ORIGIN, "evidence": TEXT, "distance": NUMBER, "beats": list_of(fields(ORIGIN))})),
        "skipped": list_of(fields({"level!": LEVEL, "name! reason!": TEXT})),
        "env": map_of(TEXT),
        "warnings": TEXTS,
    },
)
SELECTION = record(
    "selection",
    {
        "selected device": or_null(TEXT),
        "backend": or_null(BACKEND),
        "index": INTEGER,
        "reason": TEXT,
        "env": map_of(TEXT),
        "fallbacks warnings": TEXTS,
        "runtimes": list_of(
            fields({"id!": TEXT, "backend": BACKEND, "compatible": FLAG, "devices through_ptx reasons": TEXTS})
        ),
    },
)

DRIFT = choice("same improvement regression lost other_method unjudged only_old only_new")
COMPARISON = record(
    "comparison",
    {
        "old_file new_file": TEXT,
        "threshold": NUMBER,
        "changes": list_of(fields({"device fact!": TEXT, "old new": ANY})),
        "ratios": list_of(fields({**SUBJECT, "verdict!": DRIFT, "unit note": TEXT, "old new ratio low high": NUMBER})),
        "regressions": INTEGER,
        "warnings": TEXTS,
    },
)
SLOW_FIGURE = fields({**SUBJECT, "unit": TEXT, "value median speed": NUMBER})
FLEET = record(
    "fleet",
    {
        "threshold": NUMBER,
        "profiles": INTEGER,
        "groups": list_of(fields({"name outline": TEXT, "devices outliers": INTEGER, "least_deficit": NUMBER})),
        "outliers": list_of(
            fields(
                {
                    "file! device! hostname name": TEXT,
                    "figures": list_of(SLOW_FIGURE),
                    "faults": list_of(SKIP),
                    "causes": TEXTS,
                }
            )
        ),
        "skipped": list_of(fields({"file! reason!": TEXT})),
        "warnings": TEXTS,
    },
)

CROSSOVER = fields({"from! to! from_config! to_config!": TABLE, "gain": NUMBER})
RECORDS = {
    "host": HOST,
    "profile": PROFILE,
    "tuning": TUNING,
    "tuning-table": record("tuning_table", {"contexts!": list_of(TUNING), "crossovers": list_of(CROSSOVER)}),
    "tuned": TUNED,
    "resolved-settings": ANSWER,
    "selection": SELECTION,
    "diagnosis": record(
        "diagnosis", {"problems!": list_of(fields({"id! summary evidence fix": TEXT, "devices": TEXTS}))}
    ),
    "comparison": COMPARISON,
    "fleet": FLEET,
}
