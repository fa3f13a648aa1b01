"""Read tables as people save them: delimited text, workbooks and Parquet."""

from varsift.data.files.columns import Sheet, type_text
from varsift.data.files.parts import find_parts
from varsift.data.files.read import read_blocks, read_sheet

__all__ = ["Sheet", "find_parts", "read_blocks", "read_sheet", "type_text"]
