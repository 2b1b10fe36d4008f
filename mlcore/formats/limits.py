"""How much a file may hold. Each limit is far above real data, and keeps a mistake from filling memory."""

LINE_CHARACTERS = 50_000_000
DOCUMENT_CHARACTERS = 50_000_000
JSON_DEPTH = 50
CELL_LINES = 200
# Text shrinks about 4 times, and very repetitive tables about 50 times.
GZIP_EXPANSION = 500
