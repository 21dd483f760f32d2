import pytest

from claimscope.codebook.evidence import theme_name


@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        (
            "vaccine,not,no,vaccines,don’t,people,#mandates,should,trials,fda",
            "vaccine, mandates, trials",
        ),
        ("no new coal,must not,new,new zealand", "new coal, new zealand"),
        ("not,never,get,", "Theme 4"),
        ("疫苗,副作用", "疫苗, 副作用"),
    ],
)
def test_a_theme_is_named_only_by_subjects(keywords, name):
    assert theme_name(keywords.split(","), 4) == name
