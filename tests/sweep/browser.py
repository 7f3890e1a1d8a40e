"""Opens a page in headless Chromium."""

import html
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def browse(path: str, script: str) -> dict[str, Any]:
    """What the body of a JavaScript function returns, once the page's own script has run."""
    page = Path(path).read_text()
    assert not re.search(r"<(link|img|iframe)|\ssrc=|url\(", page), "the page needs other files"
    probe = f"""<script>{{
        const found = JSON.stringify((() => {{ {script} }})());
        document.body.replaceChildren(Object.assign(document.createElement("output"),
                                                    {{textContent: found}}));
    }}</script></body>"""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "page.html").write_text(page.replace("</body>", probe))
        done = subprocess.run(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr"]
            + ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
            + [f"--user-data-dir={folder}", "--dump-dom", f"file://{folder}/page.html"],
            capture_output=True,
            text=True,
            check=True,
        )
    assert "CONSOLE" not in done.stderr, done.stderr
    found: dict[str, Any] = json.loads(html.unescape(re.findall("<output>(.*)</o", done.stdout)[0]))
    return found
