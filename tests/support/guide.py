"""The snippets of the front-end guide."""

import re

from tests.support.servers import ROOT


def snippets(language, url="http://127.0.0.1:8000"):
    """They are pointed at the service with this URL."""
    guide = (ROOT / "docs/front-ends.md").read_text().replace("http://127.0.0.1:8000", url)
    return re.findall(rf"^```{language}\n(.*?)^```", guide, re.M | re.S)
