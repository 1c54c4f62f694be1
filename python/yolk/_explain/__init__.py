"""Shows what was found for a traced function: as a report, as Toy and as NumPy."""

import html


class Text(str):
    """Shows as it is meant to, at a prompt and in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"
