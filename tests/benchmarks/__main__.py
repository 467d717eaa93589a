"""Time every feature beside a peer: python -m tests.benchmarks [--quick] [GROUP ...]"""

import importlib

import click

GROUPS = ("knn", "study", "zeroth", "trials", "widget", "browser", "link", "website")


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--quick", is_flag=True, help="Fewer sizes and repeats.")
def main(groups, quick):
    """Print a Markdown table for each group. A ratio above 1 means that robustviz is faster."""
    for group in groups or GROUPS:
        print(f"\n### {group}\n\n| what | peer | ours, ms | peer, ms | ratio | target | peak MB |")
        print("|---" * 7 + "|")
        for row in importlib.import_module(f"tests.benchmarks.{group}_speed").iterate_rows(quick):
            target = "" if row.target is None else f"{row.target:.3g}{' MISSED' * (row.ratio < row.target)}"
            memory = "" if row.peak_mb is None else f"{row.peak_mb:.0f}"
            times = (
                f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
                for value in (row.ours_s * 1e3, row.peer_s * 1e3, row.ratio)
            )
            print("|", " | ".join([row.name, row.peer, *times, target, memory]), "|", flush=True)


main()
