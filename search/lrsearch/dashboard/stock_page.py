"""What the server adds to optuna-dashboard's one page."""

from lrsearch.dashboard.page import HOME

WAY_BACK = f"{HOME}/back"

_STYLE = """<style>
#lrsearch {
  position: fixed; right: 24px; bottom: 24px; z-index: 1250; margin-left: 24px; pointer-events: none;
  display: flex; flex-wrap: wrap; gap: 8px; justify-content: end; font: 14px system-ui, sans-serif
}
#lrsearch > * { padding: 10px 18px; border-radius: 24px; box-shadow: 0 2px 10px #0005 }
#lrsearch a { background: #1d63c4; color: #fff; font-weight: 600; text-decoration: none; pointer-events: all }
#lrsearch span { background: #fcefd2; color: #84520a }
/* It would lay a trial's history out on one line. */
main .MuiTypography-body1 { white-space: pre-wrap; overflow-wrap: anywhere }
</style>"""
_READ_ONLY = (
    '<span role="note">Read-only. To create, rename, edit or delete, start '
    "<code>lrsearch dashboard</code> with <code>--writable</code>.</span>"
)


def with_additions(html: str, *, writable: bool) -> str:
    corner = (
        f'<div id="lrsearch">{"" if writable else _READ_ONLY}<a href="{WAY_BACK}">Best schedules →</a></div>'
    )
    return html.replace("</body>", f"{_STYLE}{corner}</body>")
