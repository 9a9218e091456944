"""Workbooks in Excel's old format."""

import io

import xlwt


def xls(rows):
    """A cell is a value, or a value and its number format."""
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("List")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            value, pattern = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(y, x, value, xlwt.easyxf(num_format_str=pattern))
    book.save(file)
    return file.getvalue()
