"""The static site.

`build` has `execution` run each notebook in a kernel. There, `capture` collects the displayed figures,
`scenes` chooses their settings and `frames` renders them. `pages` converts the Markdown and outputs to HTML.
"""

SITE_MIME_TYPE = "application/vnd.robustviz.site+json"  # of an output that describes figures or a question
