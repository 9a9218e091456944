"""Files in each format, built from nothing."""

import io
import struct
import zipfile
from email.message import EmailMessage

import pypdfium2 as pdfium
import xlsxwriter
from asn1crypto import cms

from app.formats.files import open_file

LETTER = [
    ["Sehr geehrte Damen und Herren,"],
    ["die Forderung gegen Ihren Klienten setzt sich heute wie folgt zusammen."],
    ["Hauptforderung", "1.200,00 EUR"],
    ["Gebühren", "34,56 EUR"],
    ["Gesamtbetrag", "1.234,56 EUR"],
    ["Bitte teilen Sie uns bald mit, ob Ihr Klient diesen Betrag bezahlen kann."],
    ["Mit freundlichen Grüßen"],
]
TOTAL = LETTER[4]


def only(data, name="file"):
    """The one document that these bytes give as an attachment."""
    (document,) = open_file(mail(files={name: data})).attachments
    return document


def rows(document):
    return [
        [cell.text for cell in line.cells] for page in document.pages for line in page.lines if line.cells
    ]


def cell(document, text):
    return next(one for line in document.pages[0].lines for one in line.cells if one.text == text)


def mail(body="Anbei.", files=None, enclosed=(), **headers):
    message = EmailMessage()
    usual = {"From": "post@bank.example", "To": "rat@office.example", "Subject": "AW: Anfrage"}
    for name, value in (usual | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    for name, data in (files or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    for number, data in enumerate(enclosed):
        message.add_attachment(data, "application", "octet-stream", filename=f"{number}.eml")
    if message.is_multipart():
        message.set_boundary(f"part{len(message.as_bytes())}")
    return message.as_bytes()


def typeset(table=LETTER, top=700, mode=0):
    return b"\n".join(
        b"BT /F 11 Tf %d Tr %d %d Td (%s) Tj ET"
        % (mode, 60 + 340 * column, top - 22 * row, text.encode("cp1252"))
        for row, line in enumerate(table)
        for column, text in enumerate(line)
    )


def pdf(drawing=None, picture=None, page=b"", catalogue=b""):
    """One page of 600 by 800 points. The picture fills it, behind the drawing."""
    drawing = typeset() if drawing is None else drawing
    image = b""
    if picture:
        jpeg = saved(picture.convert("RGB"), "JPEG")
        image = (
            b"5 0 obj<</Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8"
            b"/Filter/DCTDecode/Length %d>>stream\n%s\nendstream endobj\n"
        ) % (*picture.size, len(jpeg), jpeg)
        drawing = b"q 600 0 0 800 0 0 cm /I Do Q\n" + drawing
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R%s>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]%s/Contents 4 0 R"
        b"/Resources<</XObject<</I 5 0 R>>"
        b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\n%s\ntrailer<</Root 1 0 R>>"
    ) % (catalogue, page, len(drawing), drawing, image)


def joined(*files, embedded=None, name="factur-x.xml"):
    whole, out = pdfium.PdfDocument.new(), io.BytesIO()
    for one in files:
        whole.import_pages(pdfium.PdfDocument(one))
    if embedded:
        whole.new_attachment(name).set_data(embedded)
    whole.save(out)
    return out.getvalue()


def picture(drawing=None, scale=2.5):
    return pdfium.PdfDocument(pdf(drawing))[0].render(scale).to_pil().convert("L")


def saved(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def paragraph(text):
    return f"<p><r><t>{text}</t></r></p>"


def docx(body, more=None):
    return zipped(
        {"word/document.xml": f'<document xmlns="urn:w"><body>{body}</body></document>'} | (more or {})
    )


def xlsx(fill):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        fill(book, book.add_worksheet())
    return out.getvalue()


def signed(content):
    inner = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": data}).dump()


def winmail(html, name, data):
    def attribute(level, tag, value):
        return struct.pack("<BHHI", level, tag, 6, len(value)) + value + struct.pack("<H", sum(value) % 2**16)

    def one_property(kind, tag, value):
        return struct.pack("<IHHII", 1, kind, tag, 1, len(value)) + value + bytes(-len(value) % 4)

    return b"\x78\x9f\x3e\x22\0\0" + b"".join(
        [
            attribute(1, 0x9003, one_property(0x0102, 0x1013, html)),
            attribute(2, 0x9002, bytes(14)),
            attribute(2, 0x800F, data),
            attribute(2, 0x9005, one_property(0x001F, 0x3707, f"{name}\0".encode("utf-16-le"))),
        ]
    )


def compound(tree):
    """A compound file of nested dicts. Each stream is padded with noughts to be spared the mini stream."""
    none, end = 2**32 - 1, 2**32 - 2
    entries, table, sectors = [], [], bytearray()

    def store(data):
        first, count = len(table), -(-len(data) // 4096)
        table.extend([*range(first + 1, first + count), end])
        sectors.extend(data.ljust(count * 4096, b"\0"))
        return first

    def add(name, node, sibling, kind=1):
        number, child, start, size = len(entries), none, end, 0
        entries.append(b"")
        if isinstance(node, dict):
            for inner in node.items():
                child = add(*inner, child)
        else:
            kind, size = 2, max(len(node), 4096)
            start = store(node.ljust(size, b"\0"))
        title = f"{name}\0".encode("utf-16-le")
        entries[number] = struct.pack(
            "<64sHBBIII36xIQ", title, len(title), kind, 1, none, sibling, child, start, size
        )
        return number

    add("Root Entry", tree, none, kind=5)
    directory = store(b"".join(entries))
    fat = len(table)
    table += [2**32 - 3, *[none] * (1023 - fat)]
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9I109I", 62, 4, 0xFFFE, 12, 6, 1, 1, directory, 0, 4096, end, 0, end, 0, fat, *[none] * 108
    )
    return header.ljust(4096, b"\0") + sectors + struct.pack("<1024I", *table)


def msg(subject, sender, body, name, data):
    def strings(values):
        return {f"__substg1.0_{tag:04X}001F": value.encode("utf-16-le") for tag, value in values.items()}

    sent = struct.pack("<32xHH4xQ", 0x0040, 0x0039, 134_116_992_000_000_000)  # 1 January 2026
    attachment = strings({0x3707: name}) | {"__substg1.0_37010102": data}
    return compound(
        strings({0x0037: subject, 0x5D01: sender, 0x1000: body, 0x1042: "<asked@office.example>"})
        | {"__properties_version1.0": sent, "__attach_version1.0_#00000000": attachment}
    )


def cii(sums="<DuePayableAmount>80.5</DuePayableAmount>", code=380, root="CrossIndustryInvoice"):
    return f"""<?xml version="1.0"?><!-- made up --><r:{root} xmlns:r="urn:r" xmlns="urn:a">
    <r:ExchangedDocument><ID>R-7</ID><TypeCode>{code}</TypeCode></r:ExchangedDocument>
    <SellerTradeParty><Name>Werk AG</Name></SellerTradeParty>
    <BuyerTradeParty><Name>Ida Muster</Name></BuyerTradeParty><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
    <PayeePartyCreditorFinancialAccount><IBANID>DE89 3704 0044 0532 0130 00</IBANID>
    </PayeePartyCreditorFinancialAccount><GrandTotalAmount>100.50</GrandTotalAmount>{sums}</r:{root}>""".encode()


def ubl(root="Invoice"):
    return f"""<{root} xmlns="urn:u"><ID>R-7</ID><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
    <AccountingSupplierParty><Party><PartyName><Name>Werk AG</Name></PartyName></Party>
    </AccountingSupplierParty>
    <AccountingCustomerParty><Party><PartyName><Name>Ida Muster</Name></PartyName></Party>
    </AccountingCustomerParty>
    <PaymentMeans><PayeeFinancialAccount><ID>DE89370400440532013000</ID></PayeeFinancialAccount></PaymentMeans>
    <LegalMonetaryTotal><PayableAmount>80.50</PayableAmount></LegalMonetaryTotal></{root}>""".encode()
