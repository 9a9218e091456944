"""One table, saved in each spreadsheet format."""

import io
import zipfile
from dataclasses import dataclass
from datetime import date

import xlwt

from tests.formats import builders

ODF = "urn:oasis:names:tc:opendocument:xmlns"
ODS_STYLES = """
<s:style s:name="struck"><s:text-properties s:text-line-through-style="solid"/></s:style>
<s:style s:name="raised"><s:text-properties s:text-position="33% 58%"/></s:style>
<s:style s:name="plain"><s:text-properties s:text-position="0% 100%"/></s:style>
<s:style s:name="hidden"><s:table-properties t:display="false"/></s:style>"""


@dataclass
class Styled:
    """`value` may be a list of runs, each a font and words. `shown` is what `style` makes of a number."""

    value: object
    font: str = "plain"  # Or "struck", or "raised".
    style: str = "General"
    shown: str = ""
    height: int = 1
    width: int = 1


def _cells(rows):
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if cell is not None:
                one = cell if isinstance(cell, Styled) else Styled(cell)
                yield y, x, one, "dd.mm.yyyy" if isinstance(one.value, date) else one.style


def xlsx(rows, hidden_row=None, hidden_column=None):
    def fill(book, sheet):
        def look(font, style="General"):
            marks = {"font_strikeout": font == "struck", "font_script": int(font == "raised")}
            return book.add_format(marks | {"num_format": style})

        for y, x, cell, style in _cells(rows):
            if cell.height * cell.width > 1:
                sheet.merge_range(y, x, y + cell.height - 1, x + cell.width - 1, "")
            if isinstance(cell.value, list):
                runs = [part for font, words in cell.value for part in (look(font), words)]
                sheet.write_rich_string(y, x, *runs)
            else:
                sheet.write(y, x, cell.value, look(cell.font, style))
        if hidden_row is not None:
            sheet.set_row(hidden_row, options={"hidden": True})
            sheet.set_column(hidden_column, hidden_column, options={"hidden": True})
        book.add_worksheet("Old").hide()
        book.get_worksheet_by_name("Old").write_row(0, 0, ["id", "client", "amount", 999])

    return builders.xlsx(fill)


def changed(book, *replacements):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for old, new in replacements:
        assert any(old in content for content in members.values())
        members = {name: content.replace(old, new) for name, content in members.items()}
    return builders.zipped(members)


def strict(rows, **hidden):
    old, new = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    return changed(
        xlsx(rows, **hidden),
        (old + b"spreadsheetml/2006/", new + b"spreadsheetml/"),
        (old + b"officeDocument/2006/", new + b"officeDocument/"),
    )


def xls(rows, hidden_row=None, hidden_column=None):
    fonts = {"plain": "", "struck": "struck_out on", "raised": "escapement superscript"}
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet1", cell_overwrite_ok=True)
    for y, x, cell, style in _cells(rows):
        if cell.height * cell.width > 1:
            sheet.merge(y, y + cell.height - 1, x, x + cell.width - 1)
        if isinstance(cell.value, list):
            sheet.write_rich_text(y, x, [(words, xlwt.easyfont(fonts[font])) for font, words in cell.value])
        else:
            sheet.write(
                y, x, cell.value, xlwt.easyxf(fonts[cell.font] and f"font: {fonts[cell.font]}", style)
            )
    if hidden_row is not None:
        sheet.row(hidden_row).hidden = sheet.col(hidden_column).hidden = True
    old = book.add_sheet("Old")
    old.visibility = 1
    for x, value in enumerate(["id", "client", "amount", 999]):
        old.write(0, x, value)
    book.save(file)
    return file.getvalue()


def _ods_cell(cell):
    if cell is None:
        return "<t:covered-table-cell/>"
    cell = cell if isinstance(cell, Styled) else Styled(cell)
    kind, words = 'o:value-type="string"', cell.shown or cell.value
    if isinstance(cell.value, list):
        words = "".join(f'<x:span x:style-name="{font}">{run}</x:span>' for font, run in cell.value)
    elif isinstance(cell.value, date):
        kind = f'o:value-type="date" o:date-value="{cell.value}"'
    elif not isinstance(cell.value, str):
        kind = f'o:value-type="{"percentage" if "%" in cell.style else "float"}" o:value="{cell.value}"'
    span = f't:number-rows-spanned="{cell.height}" t:number-columns-spanned="{cell.width}"'
    return f'<t:table-cell t:style-name="{cell.font}" {kind} {span}><x:p>{words}</x:p></t:table-cell>'


def ods(rows, hidden_row=None, hidden_column=None):
    """As LibreOffice does, it fills the sheet up with empty cells."""
    collapsed, rest = ' t:visibility="collapse"', '<t:table-cell t:number-columns-repeated="16000"/>'

    def table(rows):
        columns = (f"<t:table-column{collapsed * (x == hidden_column)}/>" for x in range(10))
        lines = (
            f"<t:table-row{collapsed * (y == hidden_row)}>{''.join(map(_ods_cell, row))}{rest}</t:table-row>"
            for y, row in enumerate(rows)
        )
        return "".join(
            [*columns, *lines, f'<t:table-row t:number-rows-repeated="1048000">{rest}</t:table-row>']
        )

    content = (
        f'<o:document-content xmlns:o="{ODF}:office:1.0" xmlns:t="{ODF}:table:1.0" xmlns:x="{ODF}:text:1.0" '
        f'xmlns:s="{ODF}:style:1.0"><o:automatic-styles>{ODS_STYLES}</o:automatic-styles><o:body><o:spreadsheet>'
        f'<t:table t:name="Old" t:style-name="hidden">{table([["id", "client", "amount", 999]])}</t:table>'
        f'<t:table t:name="Sheet1">{table(rows)}</t:table></o:spreadsheet></o:body></o:document-content>'
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return builders.zipped({"mimetype": kind, "content.xml": content})


FORMATS = [xlsx, strict, xls, ods]
