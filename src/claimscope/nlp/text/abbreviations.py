"""English abbreviations, in lower case and without their last full stop."""

from claimscope.nlp.text.stop_words import word_set

# These lead into a name or an example, so they never end a sentence.
LEADING = word_set("""
    mr mrs ms mx dr prof rev fr hon rt messrs mme mlle sen sens rep reps gov pres amb atty supt
    gen lt col maj capt cmdr adm sgt cpl pvt brig det insp cllr mt vs cf viz e.g i.e approx
""")

# These are abbreviations only before a number: "No. 10", but "She said no."
BEFORE_NUMBER = word_set("""
    no nos n° art ch sec fig figs p pp para mar op ext tel est c ca
""")

# These may or may not end a sentence.
TRAILING = word_set("""
    jr sr esq ph.d st ave blvd rd ft co corp inc ltd bros dept govt univ assn etc al vol vols
    eds jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri ala ariz calif
    colo conn fla ga kan ky md mich minn neb nev okla tenn va vt wis wyo lb lbs oz sq hr hrs yr
    yrs
""")
