"""Small xlsx files, written without a library."""

import io
import zipfile
from xml.sax.saxutils import escape


def workbook(*, hidden=(), merged=(), **sheets):
    def cell(place, value):
        if value == "#N/A":
            return f'<c r="{place}" t="e"><v>#N/A</v></c>'
        if str(value).startswith("="):
            return f'<c r="{place}"><f>{value[1:]}</f><v/></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    numbered = list(enumerate(sheets, 1))
    entry = '<sheet name="{0}" sheetId="{1}" r:id="r{1}" state="{2}"/>'.format
    entries = "".join(entry(s, n, "hidden" if s in hidden else "visible") for n, s in numbered)
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="r{{}}" Type="{kind}/{{}}" Target="{{}}"/>'.format
    links = "".join(link(n, "worksheet", f"worksheets/{n}.xml") for n, _ in numbered)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
        root = link(0, "officeDocument", "xl/workbook.xml")
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        listed = f'<workbook xmlns:r="{kind}"><sheets>{entries}</sheets></workbook>'
        book.writestr("xl/workbook.xml", listed)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, name in numbered:
            cells = sheets[name]
            if isinstance(cells, list):
                rows = enumerate(cells, 1)
                cells = {f"{chr(65 + i)}{r}": v for r, row in rows for i, v in enumerate(row)}
            data = "".join(cell(*pair) for pair in cells.items())
            xml = f"<sheetData><row>{data}</row></sheetData><mergeCells>{merges}</mergeCells>"
            book.writestr(f"xl/worksheets/{n}.xml", f"<worksheet>{xml}</worksheet>")
    return file.getvalue()
