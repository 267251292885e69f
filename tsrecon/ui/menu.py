"""The pages, and the sidebar's path through them."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage


@dataclass(frozen=True)
class MenuStep:
    """A heading of the menu. `shown` and `folded` give each page's title by its file, and `fold` labels the latter."""

    heading: str
    shown: dict[str, str]
    fold: str = ""
    folded: dict[str, str] = field(default_factory=dict)


STEPS = (
    MenuStep("What went in", {"feeds": "Feeds"}),
    MenuStep("The answer", {"overview": "Overview", "league": "League table"}),
    MenuStep(
        "The detail",
        {"skew": "Skew", "ordering": "Ordering", "precision": "Precision", "coverage": "Coverage"},
        fold="Market data",
        folded={"health": "Feed health", "symbols": "Symbols", "basis": "Basis", "clean_tape": "Clean tape"},
    ),
    MenuStep(
        "The evidence",
        {"export": "Export"},
        fold="Review and history",
        folded={"review": "Review", "history": "History", "verify": "Verify a pack"},
    ),
)
TITLES = {name: title for step in STEPS for name, title in (step.shown | step.folded).items()}


def current_page(folder: Path) -> StreamlitPage:
    return st.navigation(
        [st.Page(folder / f"{name}.py", title=title) for name, title in TITLES.items()], position="hidden"
    )


def draw_menu(here: str) -> None:
    """Draw the menu, with only the current page's fold open. Streamlit's own menu cannot start folded."""
    with st.sidebar.container(key="menu", gap=None):
        for step in STEPS:
            st.caption(step.heading)
            _draw_links(step.shown)
            if step.folded:
                with st.expander(step.fold, here in step.folded.values(), type="compact"), st.container(gap=None):
                    _draw_links(step.folded)


def _draw_links(titles: dict[str, str]) -> None:
    for name, title in titles.items():
        st.page_link(f"pages/{name}.py", label=title, width="stretch")
