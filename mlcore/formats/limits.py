"""How much a file may hold. Each limit is far above real data, and keeps a mistake from filling memory."""

LINE_CHARACTERS = 50_000_000
DOCUMENT_CHARACTERS = 50_000_000
JSON_DEPTH = 50
CELL_LINES = 200
COLUMNS = 20_000
# Text shrinks about 4 times, and very repetitive tables about 50 times. Up to this size, any rate passes.
EXPANSION = 500
SMALL_BYTES = 2**24
ZIP_FILES = 500_000
ZIP_DEPTH = 2
# What has to be in memory whole: a zip or a workbook inside a zip, and a workbook's texts.
PART_BYTES = 2**28
