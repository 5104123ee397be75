"""Panel's scripts for a notebook, with no request to the internet."""

import os
import re
from http import HTTPStatus
from typing import Any
from urllib.request import ProxyHandler, build_opener

import jupyter_server
import panel as pn
from IPython.display import publish_display_data
from IPython.utils.capture import capture_output
from jupyter_server.serverapp import list_running_servers
from panel.io.resources import CDN_DIST

_STATIC = "panel-preview/static/"
_BOKEH = re.compile(r"https://cdn\.bokeh\.org/bokeh/\w+/(bokeh[a-z-]*)-[\w.]+?\.min\.js")
# Jupyter serves a file whose name has no suffix as data, which a browser will not run as a script.
_VEGA = re.compile(re.escape(CDN_DIST) + r"(bundled/vegaplot/[\w@.-]+)")
_RUN = (
    "data:text/javascript,"
    "{let r=new XMLHttpRequest;r.open(`GET`,`%s`,false);r.send();(0,eval)(r.response)}"
)


def load_scripts() -> None:
    """From the Jupyter server if it has them. Otherwise they are megabytes in the notebook."""
    if (static := _served_at()) is None:
        pn.extension("vega", inline=True)
        return
    with capture_output(stdout=False, stderr=False) as captured:
        pn.extension("vega", inline=False)
    pn.config.inline = True  # type: ignore[misc]  # for the small style sheets
    own = f"{static}extensions/panel/"

    def local(script: Any) -> Any:
        script = _VEGA.sub(lambda found: _RUN % (own + found[1]), script)
        return _BOKEH.sub(rf"{static}js/\1.min.js", script).replace(CDN_DIST, own)

    for output in captured.outputs:
        data = {kind: local(x) if isinstance(x, str) else x for kind, x in output.data.items()}
        publish_display_data(data, output.metadata)


def _served_at() -> str | None:
    """Where this kernel's server has Panel's scripts, if the two were installed together."""
    ours = os.environ.get("JPY_PARENT_PID"), jupyter_server.__version__
    for server in list_running_servers():
        if (str(server["pid"]), server.get("version")) == ours:
            script = f"{server['url']}{_STATIC}extensions/panel/panel.min.js"
            return server["base_url"] + _STATIC if _is_there(script) else None
    return None


def _is_there(url: str) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=5) as served:
            return served.url == url
    except OSError as error:
        return getattr(error, "code", None) == HTTPStatus.FORBIDDEN  # The browser is logged in.
