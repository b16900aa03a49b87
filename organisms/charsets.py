"""The encoding of a file that a person sent."""

# What people's programs save. Given every encoding it knows, chardet takes a short Western file for an exotic one.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le"),
    *(f"cp{number}" for number in (*range(1250, 1259), 850, 874, 932, 949)),
    *("big5hkscs", "euc_jis_2004", "gb18030", "iso2022_jp_2", "koi8-r", "koi8-u", "mac-roman"),
)


def encoding_of(data: bytes) -> str | None:
    """None if it is not text."""
    import chardet

    return chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True, include_encodings=ENCODINGS)["encoding"]
