"""Run benchmark suites and print their tables as Markdown.

Rows are appended to a file in --out as they are measured, and the tables are made from
that file. A run cut down with --models or --sets therefore replaces its own cells and
keeps the others. Slow cells run only when they are named: the models catboost and
subspace in accuracy, the sets 500k and million in scale, and the suite table3. The
tables of `business` and `paper` are fetched on first use; benchmarks/datasets.py
describes --data.
"""

import argparse
import os
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import accuracy, datasets, interfaces, reading, scale, table3, theory
from benchmarks.report import Run, note

# A suite has MODELS, SETS (the names of its cases or of collections), record(run),
# which measures, and report(run, saved rows).
SUITES = {
    "accuracy": accuracy,
    "scale": scale,
    "interfaces": interfaces,
    "reading": reading,
    "theory": theory,
    "table3": table3,
}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def main(argv: list[str] | None = None) -> None:
    """Run the command line."""
    options = _parse(argv)
    suites, report_only = options.pop("suites"), options.pop("report")
    # The variables reach child processes and libraries that are yet to be loaded.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(options["threads"])))
    failed: list[str] = []
    for name in suites:
        run = Run(name, failed=failed, **options)
        if not report_only:
            with threadpool_limits(run.threads):
                SUITES[name].record(run)
        if not run.path(".jsonl").exists():
            note(f"Nothing to report: {run.path('.jsonl')} has not been written.")
            continue
        saved = run.load()
        setting = " and on ".join(saved["environment"].unique())
        parts = [*SUITES[name].report(run, saved)]
        parts.append(f"Measured with `--threads {run.threads}` on {setting}.")
        text = "\n\n".join(filter(None, parts)) + "\n"
        run.path(".md").write_text(text, encoding="utf-8")
        print(f"## {name}\n\n{text}")
    if failed:
        sys.exit(f"Not measured for want of data: {', '.join(dict.fromkeys(failed))}.")


def _parse(argv: list[str] | None) -> dict:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    add("--data", type=Path, metavar="DIR", help="your own copies of the tables")
    add("--threads", type=int, default=1, metavar="N", help="for each fit; default: 1")
    add(
        "--jobs",
        type=int,
        default=1,
        metavar="N",
        help="cells at a time on real tables",
    )
    add("--out", type=Path, default=Path("build/benchmarks"), metavar="DIR")
    add("--models", nargs="+", metavar="NAME", help="only these models")
    add("--sets", nargs="+", metavar="NAME", help="only these collections, sets, cases")
    add("--report", action="store_true", help="measure nothing, print the saved tables")
    args = parser.parse_args(argv)
    args.suites = args.suites or [name for name in SUITES if name != "table3"]

    def check(what: str, given: list[str] | None, known: list[str]) -> None:
        if unknown := [name for name in given or () if name not in known]:
            choices = ", ".join(dict.fromkeys(known))
            parser.error(f"unknown {what} {unknown[0]!r}; choose from {choices}")

    if min(args.threads, args.jobs) < 1:
        parser.error("--threads and --jobs must be at least 1")
    if args.data and not any(
        datasets.names(c, args.data) for c in datasets.COLLECTIONS
    ):
        parser.error("--data has no COLLECTION/index.json; see benchmarks/datasets.py")
    check("suite", args.suites, list(SUITES))
    check("model", args.models, [key for s in args.suites for key in SUITES[s].MODELS])
    sets = [name for suite in args.suites for name in SUITES[suite].SETS]
    sets += [name for group in sets for name in datasets.names(group, args.data)]
    check("set", args.sets, sets)
    return vars(args)


if __name__ == "__main__":
    main()
