"""Run benchmark suites and print their tables as Markdown.

Rows are appended to a CSV file in --out as they are measured, and the tables are made
from that file. A run cut down with --models or --sets therefore replaces its own cells
and keeps the others. In scale, the slowest pairs run only when both are named, as in
"scale --sets million --models random_forest". benchmarks/datasets.py describes the
layout of --data.
"""

import argparse
import os
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import accuracy, interfaces, reading, scale, table3
from benchmarks.datasets import loaders
from benchmarks.report import Run, note

# A suite has MODELS, record(run), which measures, and report(run, saved rows).
SUITES = {
    "table3": table3,
    "accuracy": accuracy,
    "scale": scale,
    "interfaces": interfaces,
    "reading": reading,
}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def main(argv: list[str] | None = None) -> None:
    """Run the command line."""
    options = _parse(argv)
    suites, report_only = options.pop("suites"), options.pop("report")
    # The variables reach child processes and libraries that are yet to be loaded.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(options["threads"])))
    for name in suites:
        run = Run(name, **options)
        if not report_only:
            with threadpool_limits(run.threads):
                SUITES[name].record(run)
        if not run.path(".csv").exists():
            note(f"Nothing to report: {run.path('.csv')} has not been written.")
            continue
        saved = run.load()
        setting = " and on ".join(saved["environment"].unique())
        parts = [*SUITES[name].report(run, saved)]
        parts.append(f"Measured with `--threads {run.threads}` on {setting}.")
        text = "\n\n".join(filter(None, parts)) + "\n"
        run.path(".md").write_text(text, encoding="utf-8")
        print(f"## {name}\n\n{text}")


def _parse(argv: list[str] | None) -> dict:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: all")
    add("--data", type=Path, metavar="DIR", help="default: bundled and generated data")
    add("--threads", type=int, default=1, metavar="N", help="for each fit; default: 1")
    add("--jobs", type=int, default=1, metavar="N", help="folds at a time in table3")
    add("--out", type=Path, default=Path("build/benchmarks"), metavar="DIR")
    add(
        "--models", nargs="+", metavar="NAME", help="only these; CatBoost only if named"
    )
    add("--sets", nargs="+", metavar="NAME", help="only these data sets or cases")
    add("--report", action="store_true", help="measure nothing, print the saved tables")
    args = parser.parse_args(argv)
    args.suites = args.suites or list(SUITES)

    def check(what: str, given: list[str] | None, known: list[str]) -> None:
        if unknown := [name for name in given or () if name not in known]:
            choices = ", ".join(dict.fromkeys(known))
            parser.error(f"unknown {what} {unknown[0]!r}; choose from {choices}")

    if min(args.threads, args.jobs) < 1:
        parser.error("--threads and --jobs must be at least 1")
    check("suite", args.suites, list(SUITES))
    check("model", args.models, [key for s in args.suites for key in SUITES[s].MODELS])
    try:
        sets = [name for suite in args.suites for name in _sets(suite, args.data)]
    except FileNotFoundError as error:
        parser.error(f"--data lacks {error.filename}; see benchmarks/datasets.py")
    check("set", args.sets, sets)
    return vars(args)


def _sets(suite: str, data: Path | None) -> list[str]:
    if suite == "scale":
        return list(scale.cases(data))
    if suite in ("interfaces", "reading"):
        return list(SUITES[suite].SETS)
    collections = accuracy.COLLECTIONS if suite == "accuracy" else ["paper"]
    return [name for collection in collections for name in loaders(collection, data)]


if __name__ == "__main__":
    main()
