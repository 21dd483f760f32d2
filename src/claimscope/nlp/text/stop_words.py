"""English words that say little about a text's subject."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Negation (not, no, never, nor, without, don't), opposition (against) and obligation (must,
# should) are left off on purpose: "no new coal" and "new coal" are different slogans.
STOP_WORDS = word_set("""
a an the this that these those some any each every either both all another other others such
i me my mine myself we us our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves
who whom whose which what whatever whoever when where why how whether there here
am is are was were be been being have has had having do does did doing done
will would shall can could may might
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll
she's she'd she'll it's it'd it'll they're they've they'd they'll
that's there's here's who's what's where's how's let's 's 'm 're 've 'd 'll
and or but if then else so because as while although though since until than thus however
of to in on at by for with from into onto upon about over under up down out off through
during before after between among across along around within toward towards via per
also just very too quite rather really even still yet already again ever only own same
more most much many now etc rt amp
""")

# These make good keywords, but a theme holds both sides, so its name does without them.
SIDE_WORDS = word_set("""
not no never nor neither none nothing nobody without against yes must should ought need needs
cannot can't don't doesn't didn't won't wouldn't shouldn't couldn't mustn't isn't aren't wasn't
weren't hasn't haven't hadn't ain't cant dont doesnt didnt wont isnt arent
""")

# These name no subject alone, though they can be part of a name, as in "new zealand".
VAGUE_WORDS = word_set("""
get gets got getting go goes going gone make makes made making take takes took taken taking
say says said saying tell told see seen know think want wants like let keep give come put
use used using stop help please thank thanks im ive
new good great better best bad worse big real sure less last next first one two
always actually well back thing things something anything everything anyone everyone someone
people way lot time today day days year years
""")
