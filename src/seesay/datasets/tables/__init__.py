"""The one reader of tables and text files, as people really save them, and a safe CSV writer.

table = read_table("pairs.csv", names=["image", "text"])
image = table.column(["image", "photo"], what="photo", option="--image-column")
for row in table.rows():
    print(row.number, row.cells[image])
"""

from seesay.datasets.tables.cells import Cell, Row, cell_text, plain_name
from seesay.datasets.tables.reading import TABLE_SUFFIXES, only_table, read_table, read_tables
from seesay.datasets.tables.table import Table
from seesay.datasets.tables.text import open_text, read_text
from seesay.datasets.tables.writing import spreadsheet_safe, write_csv

__all__ = [
    "TABLE_SUFFIXES",
    "Cell",
    "Row",
    "Table",
    "cell_text",
    "only_table",
    "open_text",
    "plain_name",
    "read_table",
    "read_tables",
    "read_text",
    "spreadsheet_safe",
    "write_csv",
]
