"""A kit as files for people: the bill as CSV and as Markdown, and the checklist as a page to print."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from html import escape

from quadlab.base.links import link
from quadlab.base.tables import as_text
from quadlab.kit import instructions
from quadlab.kit.bill import Bill, Line
from quadlab.kit.money import USD
from quadlab.kit.motor_order import motor_rows
from quadlab.reports.kit import LEVEL_NAMES, Report

_PRINT_STYLE = """
body { font: 11pt/1.4 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.1rem; margin: 1.2rem 0 0.3rem; break-after: avoid; }
label { display: flex; gap: 0.5rem; align-items: baseline; margin: 0.25rem 0; break-inside: avoid; }
table { border-collapse: collapse; width: 100%; }
td, th { border-bottom: 1px solid #bbb; padding: 0.2rem 0.4rem; text-align: left; vertical-align: top; }
"""


def bill_csv(report: Report) -> str:
    """One row for each line and no row of totals, so that a spreadsheet can sort and sum it.

    Grouped by shop, each shop's first row also holds its subtotal, so that column too sums to the total.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    bill, rows = report.bill, []
    for section in bill.sections:
        for line in section.lines:
            rows.append(row := line.as_json())
            if bill.currency.code != USD:
                pack_price = None if line.pack_usd is None else bill.currency.of(line.pack_usd)
                row |= {"currency": bill.currency.code, "pack_price": pack_price, "total": line.total(bill.currency)}
            if bill.by_shop:
                row["shop_subtotal"] = section.total if line is section.lines[0] else None
    writer.writerows([*map(list, rows[:1]), *(map(_cell, row.values()) for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    return as_text(value) if isinstance(value, str) else value


def to_buy(line: Line) -> str:
    size = line.part.get("pack", 1)
    return f"{line.quantity}" + (f" ({line.packs} pack{'s' if line.packs > 1 else ''} of {size})" if size > 1 else "")


def text_row(bill: Bill, line: Line) -> list[str]:
    """A line as the command prints it: the part, how many, their cost, and the price's date with any caution."""
    dated = f"{line.priced_on}." if line.priced_on else line.price_note
    return [line.part.name, to_buy(line), bill.line_text(line), " ".join([dated, *line.cautions])]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&]|:(?=//)", r"\\\g<0>", text)


def _markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _markdown_line(bill: Bill, line: Line) -> list[str]:
    name = f"[{_markdown(line.part.name)}]({line.part.url})" if line.part.url else _markdown(line.part.name)
    return [
        name,
        to_buy(line),
        bill.currency.show_usd(line.pack_usd),
        bill.line_text(line),
        _markdown(" ".join([*line.cautions, line.note]).strip()),
    ]


def bill_markdown(report: Report, site: str | None = None) -> str:
    bill = report.bill
    blocks = [
        f"# {_markdown(report.kit.title)}",
        f"**Total: {report.total_text}.** {bill.caution}",
        report.verdict.text,
    ]
    for section in bill.sections:
        rows = [_markdown_line(bill, line) for line in section.lines]
        blocks += [f"## {section.heading}", _markdown_table(["Part", "Quantity", "Pack price", "Total", "Notes"], rows)]
    blocks += map(_markdown, bill.boxes_text)
    figures = (list(map(_markdown, row)) for row in report.figure_rows())
    blocks += ["## How it should fly", _markdown_table(["Figure", "Value", "Range", "Rests on"], figures)]
    if lost := report.after_losing_a_motor:
        blocks.append(_markdown(lost))
    if doubts := open_checks(report):
        blocks += ["## Checks", "\n".join(f"- {_markdown(doubt)}" for doubt in doubts)]
    details = (f"- {_markdown(f'{line.part.name}: {line.details}')}" for line in bill.lines)
    blocks += ["## Where the prices came from", "\n".join(details)]
    credits = (f"- {f'[{one.name}]({one.url})' if one.url else one.name}: {one.about}" for one in bill.credits)
    blocks += ["## Sources", "\n".join(credits), f"[Open this kit]({link('kit', report.kit.link_query(), site)})"]
    return "\n\n".join(blocks) + "\n"


def open_checks(report: Report) -> list[str]:
    """Each check that did not pass, as a line of text."""
    return [
        f"{LEVEL_NAMES[check.level]}: {check.message} {report.fix_text(check)}".strip()
        for check in report.checks
        if check.level != "ok"
    ]


def checklist_html(report: Report) -> str:
    def box(item: str) -> str:
        tick = " checked" if instructions.step_key(item) in report.kit.ticked else ""
        return f'<label><input type="checkbox"{tick}><span>{escape(item)}</span></label>\n'

    def section(title: str, items: Iterable[str]) -> str:
        boxes = "".join(map(box, items))
        return f"<h2>{escape(title)}</h2>\n{boxes}" if boxes else ""

    def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
        heads = "".join(f"<th>{head}</th>" for head in header)
        cells = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>\n" for row in rows)
        return f"<h2>{escape(title)}</h2>\n<table><tr>{heads}</tr>\n{cells}</table>\n"

    def pieces(lines: Iterable[Line]) -> list[str]:
        return [f"{line.quantity} × {line.part.name}" for line in lines]

    bill = report.bill
    shops = "".join(section(f"Parts, {shop.heading}", pieces(shop.lines)) for shop in bill.shops)
    motors = motor_rows(report.kit.firmware, report.assembly.layout)
    title = escape(f"Build checklist: {report.kit.title}")
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        f"<title>{title}</title><style>{_PRINT_STYLE}</style>\n<h1>{title}</h1>\n"
        f"<p>{escape(report.verdict.text)} {instructions.CAUTION}</p>\n"
        + section("Settle these first", open_checks(report))
        + (shops if bill.by_shop else section("Parts", pieces(bill.lines)))
        + table("Wiring plan", ("From", "To", "How"), instructions.wiring(report.assembly))
        + f"<p>{instructions.PORTS_CAUTION}</p>\n"
        + table(instructions.motors_title(report.assembly), instructions.MOTOR_COLUMNS, motors)
        + "".join(section(*stage) for stage in instructions.stages(report.assembly))
        + "</html>\n"
    )
