"""`quadlab kit BUILD_OR_FILE`: price and check a build, and predict how it flies."""

import shlex
import sys

from quadlab.base.links import link
from quadlab.cli.common import Parser, assignments, print_json, print_table, progress_bar, write_output
from quadlab.craft.codec import find_vehicle
from quadlab.kit.assembly import slot_words
from quadlab.kit.catalogue import builds, parts
from quadlab.kit.kit import Kit
from quadlab.kit.losses import sold_out_text
from quadlab.kit.specs import SLOTS
from quadlab.kit.thrust_columns import EXAMPLE
from quadlab.reports import kit_documents as documents
from quadlab.reports.kit import Report, assess, open_kit, with_table
from quadlab.reports.kit_search import COUNT, GOALS, Ranking, rank_kits


def main(arguments: list[str]) -> None:
    parser = Parser("kit", "Price and check a build, and predict how it flies.", epilog=_settings_help())
    parser.add_argument(
        "build", metavar="BUILD_OR_FILE", help=f"{', '.join(builds())}, a saved kit file, or a kit's link"
    )
    parser.add_set("slot=part", "swap a part, or empty a slot with none")
    parser.add_argument(
        "--table", metavar="FILE", help="a thrust stand's CSV, or a maker's, of the kit's motor and prop"
    )
    parser.add_argument("--run", metavar="N", help="which run of that file, by its number or name")
    parser.add_argument("--best", metavar="GOAL", help=f"rank motors, props and batteries by {', '.join(GOALS)}")
    help = "with --best: the most that may be left to buy, in place of the kit's own budget. To meet it, the search "
    help += "may also change the video, the radio link, the GPS, the electronics and the ground gear. "
    help += "It is in US dollars, or has the kit's currency after it, as in 550EUR"
    parser.add_argument("--budget", metavar="AMOUNT", help=help)
    help = "with --best: leave out kits that would bring a warning which this one has not, as the page does"
    parser.add_argument("--no-new-warnings", action="store_const", const=True, help=help)
    parser.add_argument("--count", metavar="N", help=f"with --best: how many kits to list (default: {COUNT.default})")
    parser.add_json_or_csv("the bill")
    options = parser.parse_args(arguments)
    for flag, needed in (("run", "table"), ("budget", "best"), ("count", "best"), ("no-new-warnings", "best")):
        if getattr(options, flag.replace("-", "_")) is not None and getattr(options, needed) is None:
            parser.error(f"--{flag} is for --{needed}")
    if options.best is not None and options.csv is not None:
        parser.error("--csv writes one kit's bill, so it does not go with --best")

    kit, notes = open_kit(options.build, assignments(options.set, Kit))
    if options.table is not None:
        kit, left_out = with_table(kit, options.table, options.run)
        notes += left_out
    report = assess(kit)
    for note in (*notes, *report.idle_notes):
        print(f"quadlab: {note}", file=sys.stderr)
    if options.best is not None:
        count, base = COUNT.parse(options.count or COUNT.default), open_kit(options.build, {})[0]
        with progress_bar():
            ranking = rank_kits(kit, options.best, options.budget, bool(options.no_new_warnings))
        if options.json:
            print_json(ranking.as_json(base, count))
        else:
            _print_ranking(ranking, base, count)
        return
    if options.json:
        print_json(report.as_json())
        return
    if options.csv is not None:
        write_output(options.csv, documents.bill_csv(report))
    if options.csv != "-":
        _print(report)


def _settings_help() -> str:
    lines = ["slots and their parts (a slot marked + takes several, joined by commas):"]
    for name, slot in SLOTS.items():
        lines.append(
            f"  {name}{'+' * slot.several}: {' '.join(one.id for one in parts().values() if one.slot == name)}"
        )
    lines.append("\nother names for --set:")
    lines += [
        f"  {name}  [{one.allowed}]\n      {one.help}" for name, one in Kit.declared().items() if name not in SLOTS
    ]
    return "\n".join(lines)


def _print_ranking(ranking: Ranking, base: Kit, count: int) -> None:
    print(*filter(None, (ranking.budget_text, ranking.verdict)), sep="\n")
    listed = [(f"{place}. {'≈ ' * ranking.is_tied(one)}", one) for place, one in enumerate(ranking.ranked[:count], 1)]
    for head, one in [("Nearest: ", ranking.nearest)] if ranking.nearest else listed:
        print(f"\n{head}{', '.join(ranking.figure_texts(one))}")
        if lost := ranking.losses_text(one):
            print(f"   {lost}")
        print(f"   {ranking.drive_text(one)}. {ranking.more_text(one)}".rstrip())
        if gone := sold_out_text(ranking.sold_out(one)):
            print(f"   {gone}")
        flags = [f"--set {shlex.quote(f'{name}={value}')}" for name, value in ranking.settings(one, base).items()]
        print(f"   {' '.join(flags) or 'This is the build as it comes.'}")
    print("", *ranking.notes, sep="\n")


def _print(report: Report) -> None:
    bill = report.bill
    print(f"{report.kit.title}: {report.verdict.text}")
    for section in bill.sections:
        print(f"\n{section.heading}")
        print_table([documents.text_row(bill, line) for line in section.lines])
    print("", *bill.boxes_text, f"Total: {report.total_text}. {bill.caution}", sep="\n")
    if table := report.kit.table:
        print("\nYour thrust table:")
        cells = (["–" if cell is None else f"{cell:g}" for cell in row] for row in table.rows)
        print_table([EXAMPLE.split(","), *cells])
    if report.figures:
        print("\nHow it should fly (value, range, what it rests on):")
        print_table(list(report.figure_rows()))
        print("".join(f"  {note}\n" for note in report.figures.notes), end="")
        print(f"\n{report.after_losing_a_motor}")
    if report.assembly.is_bench:
        print(f"\nTo fly, it would need its {slot_words(report.assembly.lacking())}.\n")
    else:
        print(f"\nChecks: {report.count('ok')} of {len(report.checks)} pass")
        print("".join(f"  {doubt}\n" for doubt in documents.open_checks(report)))
    if vehicle := report.flight()[0]:
        print(f"To tune it: quadlab tune --vehicle {shlex.quote(vehicle)}")
        if firmware := find_vehicle(vehicle).firmware:
            print(
                f"For its first flight: quadlab export --vehicle {shlex.quote(vehicle)} --to {firmware} --first-flight"
            )
    print(f"Parts data: {', '.join(one.url or one.name for one in bill.credits)}")
    print(link("kit", report.kit.link_query()))
