"""From a file's bytes to a dataset, in stages that each know only the one before.

file → grid of cells      files, delimited, workbook, survey
grid → the table in it    profile, start, header, body, totals, alignment, table
table → typed columns     numbers, dates, decimal_mark, columns
columns → dataset         roles, target, times, training; or, for a model that exists, new_rows
"""

from krr_tool.reading.limits import MAX_FILE_BYTES
from krr_tool.reading.names import find_column
from krr_tool.reading.new_rows import read_frame_rows, read_new_rows
from krr_tool.reading.training import read_table

__all__ = ["MAX_FILE_BYTES", "find_column", "read_frame_rows", "read_new_rows", "read_table"]
