"""Text that shows as it is meant to, at a prompt and in a notebook."""

import html


class Text(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"
