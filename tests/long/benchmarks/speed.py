"""The speed benchmark: `make bench`, or `python -m tests.long.benchmarks.speed [--quick] [ROW...]`.

A row is a generator. It sets up what it needs, and then yields its figures once for each run. Every
side plays the same tasks, seeds and actions on the same browser binary, in turn. webassay's times
are those of whole runs, with the A2A hop to an agent in another process and with recording.
"""

import argparse
import statistics

from tests.long.benchmarks import capacity, cpu, miniwob, pages

ROWS = {
    row.__name__: row
    for row in (
        *(miniwob.one_at_a_time, miniwob.throughput, cpu.cpu_by_process, miniwob.start_up),
        *(pages.large_pages, pages.beside_a_large_page, pages.real_pages),
        *(capacity.in_flight, capacity.coordination, capacity.comparison),
    )
}
QUICK_ROWS = ["one_at_a_time", "throughput", "beside_a_large_page"]


def summary(values):
    """The median, and the range if there were several runs."""
    middle, low, high = (
        f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
        for value in (statistics.median(values), min(values), max(values))
    )
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--quick", action="store_true", help="one run, of the main rows")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row is named {min(unknown)}")
    for name in options.rows or (QUICK_ROWS if options.quick else ROWS):
        runs = list(ROWS[name](1 if options.quick else 3))
        print(ROWS[name].__doc__)
        for label in runs[0]:
            print(f"  {label}: {summary([run[label] for run in runs])}", flush=True)


if __name__ == "__main__":
    main()
