"""`quadlab kit BUILD_OR_FILE`: price and check a build, and predict how it flies."""

import sys

from quadlab.base.links import link
from quadlab.cli.common import Parser, assignments, print_json, print_table, write_output
from quadlab.kit.bill import GROUPS, dollars
from quadlab.kit.catalogue import PRICE_CAUTION, builds, parts
from quadlab.kit.kit import Kit
from quadlab.kit.specs import SLOTS
from quadlab.workflow import kit_documents as documents
from quadlab.workflow.kit_report import Report, assess, open_kit


def main(arguments: list[str]) -> None:
    parser = Parser("kit", "Price and check a build, and predict how it flies.", epilog=_settings_help())
    parser.add_argument("build", metavar="BUILD_OR_FILE", help=f"{', '.join(builds())}, or a saved kit file")
    parser.add_set("slot=part", "swap a part, or empty a slot with none")
    parser.add_json_or_csv("the bill")
    options = parser.parse_args(arguments)

    kit, notes = open_kit(options.build, assignments(options.set, Kit))
    for note in notes:
        print(f"quadlab: {note}", file=sys.stderr)
    report = assess(kit)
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


def _print(report: Report) -> None:
    bill = report.bill
    print(f"{report.kit.name}: {report.verdict.text}")
    for group, label in GROUPS.items():
        print(f"\n{label}: {dollars(bill.total_usd(group))}")
        print_table(
            [
                (one.part.name, documents.to_buy(one), "owned" if one.owned else dollars(one.total_usd), one.price_note)
                for one in bill.lines
                if one.group == group
            ]
        )
    print("", *bill.boxes_text, f"Total: {bill.total_text}. {PRICE_CAUTION}", sep="\n")
    if report.figures:
        print("\nHow it should fly (value, range, what it rests on):")
        print_table(list(report.figure_rows()))
        print("".join(f"  {note}\n" for note in report.figures.notes), end="")
    print(f"\nChecks: {report.count('ok')} of {len(report.checks)} pass")
    print("".join(f"  {doubt}\n" for doubt in documents.open_checks(report)))
    print(f"Parts data: {', '.join(one.url or one.name for one in bill.credits)}")
    print(link("kit", report.kit.link_query()))
