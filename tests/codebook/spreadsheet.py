"""A spreadsheet program with a study's codebook open in it."""

import csv
import io
from pathlib import Path


class Spreadsheet:
    def __init__(self, study):
        self.path = Path(study) / "claims.csv"
        self.rows = list(csv.DictReader(io.StringIO(self.path.read_text("utf-8-sig"))))

    def __getitem__(self, claim_id):
        return next(row for row in self.rows if row.get("claim_id") == str(claim_id))

    def delete(self, claim_id):
        self.rows.remove(row := self[claim_id])
        return row

    def add(self, statement, **cells):
        self.rows.append({"statement": statement, **cells})
        return self.rows[-1]

    def save(self, encoding="utf-8-sig"):
        text = io.StringIO()
        writer = csv.DictWriter(text, list({name: None for row in self.rows for name in row}))
        writer.writeheader()
        writer.writerows(self.rows)
        self.path.write_bytes(text.getvalue().encode(encoding, "replace"))
