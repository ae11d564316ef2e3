"""Finding the password in a URL, to keep it out of sight."""

import re

# The password runs to the last @, so that it may hold @, / and ? unescaped.
PASSWORD = re.compile(r"(?P<before>://[^:/]*:)(?P<password>.*)(?=@)")
_PASSWORD_IN_QUERY = re.compile(r"(?<=[?&]password=)[^&]*")


def hide_password(text: str) -> str:
    """`text` with the password of any URL in it starred out."""
    return PASSWORD.sub(r"\g<before>***", _PASSWORD_IN_QUERY.sub("***", text))
