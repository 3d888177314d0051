"""A drawing, for a notebook or a file."""

import html
import os
import pathlib


class Picture:
    """A page that draws a graph and works offline. A notebook shows it as it is."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        pathlib.Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook cannot reach one another."""
        return (
            '<iframe title="Graph" sandbox="allow-scripts" style="width:100%;height:600px;border:0"'
            f' srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return "<gravel.Picture: show it in a notebook, or save('graph.html')>"
