"""The bytes of tables and archives, made for a test."""

import csv
import io
import json
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def packed(kind, values, field="text"):
    """A file of this format, with the values in one field between two others."""
    rows = [{"id": number, field: value, "date": "2020-01-05"} for number, value in enumerate(values)]
    if kind == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), row_group_size=2)
        return file.getvalue()
    writer = csv.DictWriter(
        file := io.StringIO(), ["id", field, "date"], delimiter="," if kind == "csv" else "\t"
    )
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


def archive(suffix, members):
    """An archive of these names and contents. A zip has them in reverse order."""
    file = io.BytesIO()
    if suffix == ".zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name in reversed(members):
                zipped.writestr(name, members[name])
    else:
        with tarfile.open(fileobj=file, mode="w:gz" if suffix == ".tgz" else "w") as tar:
            for name, content in members.items():
                (member := tarfile.TarInfo(name)).size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return file.getvalue()
