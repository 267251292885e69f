"""A plotly chart on a page, drawn by `chart.js`.

`st.plotly_chart` makes a new chart whenever its figure changes, which loses the zoom and full screen, and it reports
only clicks that hit a mark. This one is redrawn in place, and reports where the pointer was.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from tsrecon.ui.gestures import Gesture
from tsrecon.ui.plots import LegendEntry, Spec

_PLOTLY = distribution("plotly")
_LIBRARY = f"plotly-{_PLOTLY.version}.js"
_mount = st.components.v2.component(
    "tsrecon_chart", js=Path(__file__).with_suffix(".js").read_text("utf-8"), isolate_styles=False
)


def _library(request: Request) -> FileResponse:
    path = str(_PLOTLY.locate_file("plotly/package_data/plotly.min.js"))
    return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})


LIBRARY_ROUTE = Route(f"/{{base:path}}{_LIBRARY}", _library)
"""The browser asks for plotly.js beside the page, whatever path the dashboard is served under."""


def draw_chart(
    spec: Spec,
    title: str,
    key: str,
    *,
    legend: Sequence[LegendEntry] = (),
    is_timeline: bool = False,
    on_gesture: Callable[[Gesture], None] | None = None,
) -> None:
    def report() -> None:
        if on_gesture and (gesture := st.session_state[_state_key(key)]["gesture"]):
            on_gesture(Gesture(**gesture))

    data = {
        "library": _LIBRARY,
        "title": title,
        "spec": spec,
        "legend": [entry._asdict() for entry in legend],
        "is_timeline": is_timeline,
        "is_selectable": on_gesture is not None,
    }
    _mount(key=_state_key(key), data=data, on_gesture_change=report)


def is_on_page(key: str) -> bool:
    """Whether this chart was drawn the last time too. Streamlit forgets one that leaves the page."""
    return _state_key(key) in st.session_state


def prepare_charts(key: str) -> None:
    """Have the browser load plotly.js now, while it has nothing else to do."""
    with st.container(key=f"unseen-{key}"):
        _mount(key=_state_key(key), data={"library": _LIBRARY})


def _state_key(key: str) -> str:
    """A hash of `key`, since Streamlit does not allow every character in a component's key."""
    return f"chart {sha256(key.encode(errors='replace')).hexdigest()[:16]}"
