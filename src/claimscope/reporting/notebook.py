"""A study at a glance, for a notebook cell."""

from markupsafe import Markup

from claimscope.reporting.overview import open_overview
from claimscope.study.folder import StudyFolder
from claimscope.wording import count, counted

_ROWS = 10
# The class keeps Jupyter from typesetting what stands between two dollar signs in a post.
_FRAME = Markup(
    '<div class="tex2jax_ignore mathjax_ignore"><p><strong>{headline}.</strong> {sizes}</p>'
    "{notices}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}</div>"
)


def study_html(study: StudyFolder) -> str:
    """The headline, any warnings, and the first claims with their counts."""
    overview = open_overview(study)
    headings = {"claim_id": "Id", "statement": "Claim"}
    if overview.has_posts:
        headings["posts"] = "Posts"
    if overview.has_news:
        headings["agree"] = f"{overview.unit.capitalize()} that {overview.verb} it"
        if overview.judged:
            headings["disagree"] = "That deny it"
    rows = overview.claims.select(*headings).head(_ROWS).rows()
    sizes = [
        counted(corpus["texts"], "posts" if name == "posts" else "articles")
        for name, corpus in overview.corpora.items()
    ]
    left_out = overview.claims.height - len(rows)
    return _FRAME.format(
        headline=overview.headline(),
        sizes=f"From {' and '.join(sizes)}." if sizes else "",
        notices=Markup().join(Markup("<p><em>{}</em></p>").format(n) for n in overview.notices),
        head=_cells("th", list(headings.values())),
        body=Markup().join(
            Markup("<tr>{}</tr>").format(_cells("td", [claim_id, text, *map(count, numbers)]))
            for claim_id, text, *numbers in rows
        ),
        more=Markup("<p>{:,} more in <code>.claims</code></p>").format(left_out)
        if left_out
        else "",
    )


def _cells(tag: str, values: list[object]) -> Markup:
    cell = Markup('<{0} style="text-align: {1}">{2}</{0}>')
    return Markup().join(
        cell.format(tag, "left" if column == 1 else "right", value)
        for column, value in enumerate(values)
    )
