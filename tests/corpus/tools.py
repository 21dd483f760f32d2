"""The same invented posts, as many tools would export them."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape

from tests.corpus.layouts import json_lines, zipped


@dataclass(frozen=True)
class Post:
    n: int
    text: str
    who: str
    at: datetime

    @property
    def iso(self):
        return f"{self.at:%FT%TZ}"

    @property
    def unix(self):
        return int(self.at.timestamp())

    @property
    def title(self):
        return f"Harbour news, part {self.n}"


POSTS = [
    Post(n, text, who, datetime(2024, 5, 13 + n, 9 + n, 30, tzinfo=UTC))
    for n, (text, who) in enumerate(
        [
            ("The tide barrier must be built before winter.", "heron"),
            ("Ferry fares are too high for island families.", "otter"),
            ("Nobody asked the fishers about the new wind farm.", "heron"),
        ],
        start=1,
    )
]
BIO = "I write about boats and the sea, number {0.n}".format


def each(record):
    return [record(post) for post in POSTS]


def table(record, above=(), below_header=(), **style):
    rows, stream = each(record), io.StringIO()
    body = (row.values() for row in rows)
    csv.writer(stream, **style).writerows([*above, rows[0], *below_header, *body])
    return stream.getvalue()


def dumped(value):
    return json.dumps(value, indent=1)


def youtube_comment(p):
    snippet = {
        "channelId": "UC" + "c" * 22,
        "videoId": "v1",
        "textDisplay": p.text.replace(" ", "<br>", 1),
        "textOriginal": p.text,
        "authorDisplayName": p.who,
        "authorChannelId": {"value": f"UC{p.who:x<22}"},
        "publishedAt": p.iso,
        "updatedAt": "2024-08-01T00:00:00Z",
    }
    return {"kind": "youtube#comment", "etag": "e", "id": f"Ug{p.n}", "snippet": snippet}


def youtube_thread(top, *replies):
    snippet = {"videoId": "v1", "topLevelComment": youtube_comment(top), "isPublic": True}
    more = {"replies": {"comments": list(map(youtube_comment, replies))}} if replies else {}
    return {"kind": "youtube#commentThread", "id": f"Ug{top.n}", "snippet": snippet, **more}


def reddit_listing(*children):
    return {"kind": "Listing", "data": {"after": None, "children": list(children)}}


def reddit_comment(p, *replies):
    data = {"id": f"c{p.n}", "author": p.who, "body": p.text, "created_utc": float(p.unix)}
    data |= {"subreddit": "harbour", "replies": reddit_listing(*replies) if replies else ""}
    return {"kind": "t1", "data": data}


def slack_message(p):
    profile = {"real_name": p.who.title() + " Smith", "display_name": p.who, "name": p.who}
    spans = [{"type": "rich_text_section", "elements": [{"type": "text", "text": p.text}]}]
    message = {"type": "message", "user": f"U0{p.who.upper()}1", "ts": f"{p.unix}.000200"}
    return message | {"text": p.text, "user_profile": profile, "blocks": [{"elements": spans}]}


def discord_message(p):
    author = {"id": f"9{ord(p.who[0])}", "name": p.who, "nickname": p.who.title(), "isBot": False}
    message = {"id": f"11{p.n}", "type": "Default", "timestamp": p.iso, "timestampEdited": None}
    return message | {"content": p.text, "author": author, "embeds": [{"description": BIO(p)}]}


def telegram_html(p):
    return (
        f'<div class="message default clearfix" id="message{p.n}"><div class="body">'
        f'<div class="pull_right date details" title="{p.at:%d.%m.%Y %T} UTC+00:00">09:30</div>'
        f'<div class="from_name">\n{p.who}\n</div><div class="text">{p.text}</div></div></div>'
    )


A, B, C = POSTS
JOINED = {"type": "message", "subtype": "channel_join", "user": "U1", "ts": "1715000000.000100"}
# A name that ends in `-day` gives no time, and one that starts with `anonymous` no group.
EXPORTS = {
    "apify-instagram.json": dumped(each(lambda p: {
        "id": f"33{p.n}", "type": "Image", "shortCode": "C1", "caption": p.text, "hashtags": [],
        "latestComments": [{"id": "1", "text": BIO(p), "ownerUsername": "vole"}],
        "alt": "Photo by somebody on a boat", "timestamp": p.iso, "firstComment": BIO(p),
        "ownerFullName": p.who.title() + " Smith", "ownerUsername": p.who, "ownerId": f"7{p.n % 2}",
    })),
    "apify-tiktok.csv": table(lambda p: {
        "authorMeta/id": f"68{p.n % 2}", "authorMeta/name": p.who, "authorMeta/nickName": p.who * 2,
        "authorMeta/signature": BIO(p), "createTime": p.unix, "createTimeISO": p.iso,
        "hashtags/0/name": "sea", "id": p.n, "musicMeta/musicAuthor": "Band", "text": p.text,
    }),
    "brandwatch.csv": table(lambda p: {
        "Query Id": 1, "Query Name": "Harbour", "Date": f"{p.at:%F %T}.0", "Title": p.text,
        "Snippet": p.text[:20], "Url": f"http://example.org/{p.n}", "Domain": "twitter.com",
        "Page Type": "twitter", "Author": p.who, "Full Name": p.who * 2, "Full Text": p.text,
        "Added": "2024-06-01T00:00:00.000+0000", "Account Type": "individual",
    }, above=[["Report:", "Bulk Mentions Download"], ["Brand:", "Harbour"],
              ["From:", "Wed May 01 2024"], ["To:", "Fri May 31 2024"], ["Label:", "May"], []]),
    "meltwater.csv": table(lambda p: {
        "Date": f"{p.at:%d-%b-%Y %I:%M%p}", "Headline": p.title, "URL": "http://example.org",
        "Opening Text": p.text, "Hit Sentence": p.text[4:], "Source": p.who,
        "Influencer": "A. Writer", "Reach": 1200, "Alternate Date Format": f"{p.at:%b %d, %Y}",
    }, delimiter="\t").encode("utf-16"),
    "media-cloud-day.csv": table(lambda p: {
        "id": f"{p.n:064x}", "indexed_date": "2024-06-01 10:00:00.1+00:00", "language": "en",
        "media_name": p.who, "media_url": p.who + ".example", "publish_date": f"{p.at:%F}",
        "title": p.text, "url": f"https://example.org/{p.n}",
    }),
    "gdelt.json": dumped({"articles": each(lambda p: {
        "url": f"https://example.org/{p.n}", "url_mobile": "", "title": p.text,
        "seendate": f"{p.at:%Y%m%dT%H%M%SZ}", "socialimage": "", "domain": p.who,
        "language": "English", "sourcecountry": "United Kingdom",
    })}),
    "newsapi.json": dumped({"status": "ok", "totalResults": 3, "articles": each(lambda p: {
        "source": {"id": None, "name": p.who}, "author": f"Writer {p.n}", "title": p.title,
        "description": BIO(p), "publishedAt": p.iso, "content": p.text,
    })}),
    "new-york-times.json": dumped({"status": "OK", "response": {"docs": each(lambda p: {
        "abstract": p.text, "snippet": p.text, "source": p.who, "pub_date": f"{p.at:%FT%T}+0000",
        "headline": {"main": p.title, "kicker": None}, "keywords": [{"name": "subject"}],
        "multimedia": [{"caption": BIO(p)}], "byline": {"original": "By A. Writer"},
        "_id": f"nyt://article/{p.n}",
    }), "meta": {"hits": 3}}}),
    "event-registry.json": dumped({"articles": {"page": 1, "results": each(lambda p: {
        "uri": f"81{p.n}", "date": f"{p.at:%F}", "time": f"{p.at:%T}", "dateTime": p.iso,
        "dateTimePub": f"{p.at:%FT%H}:01:00Z", "title": p.title, "body": p.text,
        "source": {"uri": p.who + ".example", "dataType": "news", "title": p.who},
        "authors": [{"name": "A. Writer"}],
    })}}),
    "youtube-comments.json": dumped({
        "kind": "youtube#commentThreadListResponse", "pageInfo": {"totalResults": 2},
        "items": [youtube_thread(A, B), youtube_thread(C)],
    }),
    "tiktok-research.json": dumped({"data": {"videos": each(lambda p: {
        "id": 7 * 10**18 + p.n, "video_description": p.text, "create_time": p.unix,
        "username": p.who, "hashtag_names": ["sea"], "voice_to_text": BIO(p) if p is A else None,
    }), "cursor": 3, "has_more": False}, "error": {"code": "ok", "message": "", "log_id": "1"}}),
    "zeeschuimer-tiktok.ndjson": json_lines(*each(lambda p: {
        "item_id": str(p.n), "timestamp_collected": 1720000000000, "source_platform": "tiktok.com",
        "user_agent": "Mozilla/5.0 (X11; Linux x86_64; rv:1.0) Gecko Firefox",
        "data": {"id": str(p.n), "desc": p.text, "createTime": p.unix,
                 "contents": [{"desc": p.text}],
                 "author": {"uniqueId": p.who, "nickname": p.who * 2, "signature": BIO(p)},
                 "challenges": [{"title": "sea", "desc": BIO(p)}], "music": {"title": "A song"}},
    })),
    "discord.json": dumped({
        "guild": {"id": "1", "name": "Harbour"}, "channel": {"id": "2", "name": "general"},
        "messages": [*each(discord_message), discord_message(A)
                     | {"id": "9", "type": "GuildMemberJoin", "content": "Joined the server."}],
    }),
    "slack.zip": zipped({
        "users.json": dumped(each(lambda p: {"name": p.who, "profile": {"title": BIO(p)}})),
        "channels.json": dumped([{"id": "C1", "name": "general", "purpose": {"value": BIO(A)}}]),
        "integration_logs.json": "[]",
        "general/2024-05-14.json": dumped([JOINED | {"text": "<@U1> has joined the channel"},
                                           slack_message(A)]),
        "general/2024-05-15.json": dumped([slack_message(B), slack_message(C)]),
    }),
    "meta-content-library.csv": table(lambda p: {
        "content_type": "status", "creation_time": p.iso, "id": p.n, "is_branded_content": "false",
        "link_attachment.description": BIO(p), "modified_time": "2024-08-01T00:00:00Z",
        "post_owner.id": f"5{p.n % 2}", "post_owner.name": p.who * 2, "post_owner.type": "page",
        "post_owner.username": p.who, "surface.name": "Harbour", "text": p.text,
    }),
    "facebook-graph.json": dumped({"data": each(lambda p: {
        "id": f"1_{p.n}", "message": p.text, "created_time": f"{p.at:%FT%T}+0000",
        "from": {"name": p.who, "id": "1"}, "comments": {"data": [{"message": BIO(p), "id": "2"}]},
    }), "paging": {"next": "https://example.org"}}),
    "pushshift-comments.ndjson": json_lines(*each(lambda p: {
        "author": p.who, "author_flair_text": BIO(p), "author_fullname": f"t2_{p.who}",
        "author_created_utc": 1400000000, "body": p.text, "created_utc": str(p.unix), "id": p.n,
        "edited": False, "retrieved_on": 1720000000, "subreddit": "harbour", "parent_id": "t3_a",
    })),
    "reddit-thread.json": dumped([reddit_listing({"kind": "t3", "data": {
        "id": "a", "author": A.who, "title": A.text, "selftext": "", "created_utc": float(A.unix),
        "subreddit": "harbour", "domain": "self.harbour",
    }}), reddit_listing(reddit_comment(B, reddit_comment(C)))]),
    "anonymous-google-forms.csv": table(lambda p: {
        "Timestamp": f"{p.at:%Y/%m/%d %I:%M:%S %p} GMT+0", "How old are you?": "25-34",
        "Do you agree?": "Neither agree nor disagree", "What should the harbour do first?": p.text,
    }),
    "anonymous-surveymonkey.csv": table(lambda p: {
        "Respondent ID": 11400 + p.n, "Start Date": f"{p.at:%m/%d/%Y} 01:00:00 AM",
        "End Date": f"{p.at:%m/%d/%Y %I:%M:%S %p}", "IP Address": "", "What matters most?": p.text,
    }, below_header=[["", "", "", "", "", "Open-Ended Response"]]),
    "4cat.csv": table(lambda p: {
        "id": p.n, "thread_id": 1, "timestamp": f"{p.at:%F %T}", "unix_timestamp": p.unix,
        "subject": "", "body": p.text, "author": p.who, "author_fullname": p.who * 2,
        "source": "Twitter for Android", "retweet_count": 0,
    }),
    "whatsapp-android.txt": "14/05/2024, 08:00 - Messages and calls are end-to-end encrypted.\n"
    + "".join(each(lambda p: f"{p.at:%d/%m/%Y, %H:%M} - {p.who}: {p.text}\n"))
    + "16/05/2024, 20:00 - otter: <Media omitted>\n",
    "whatsapp-iphone.txt": "Harbour chat\r\n" + "".join(
        each(lambda p: f"[{p.at:%m/%d/%y, %I:%M:%S}\u202f{p.at:%p}] {p.who}: {p.text}\r\n")
    ),
    "telegram-messages.html": '<html><body><div class="history">'
    + "".join(each(telegram_html)) + "</div></body></html>",
    "wordpress.json": dumped(each(lambda p: {
        "id": p.n, "date": f"{p.at:%F} {p.at.hour + 2}:30:00", "date_gmt": f"{p.at:%FT%T}",
        "modified": "2024-08-01T00:00:00", "guid": {"rendered": "http://a.example"},
        "title": {"rendered": p.title}, "content": {"rendered": f"<p>{p.text}</p>\n"},
        "excerpt": {"rendered": "<p>More</p>"}, "author": p.n % 2, "author_name": p.who,
    })),
    "feed.rss": '<rss xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Harbour</title>'
    f"<description>{BIO(A)}</description>" + "".join(each(lambda p:
        f"<item><title>{p.title}</title><description>{escape(f'<p>{p.text}</p>')}</description>"
        f'<dc:creator>{p.who}</dc:creator><guid isPermaLink="false">{p.n}</guid>'
        f"<pubDate>{p.at:%a, %d %b %Y %T} +0000</pubDate></item>"
    )) + "</channel></rss>",
    "hacker-news.json": dumped({"hits": each(lambda p: {
        "author": p.who, "comment_text": p.text, "created_at": p.iso, "created_at_i": p.unix,
        "objectID": str(p.n), "story_title": p.title, "story_text": None, "children": [5],
        "_highlightResult": {"comment_text": {"value": p.text, "matchLevel": "none"}},
    }), "query": "harbour"}),
    "lemmy.json": dumped({"comments": each(lambda p: {
        "comment": {"id": p.n, "content": p.text, "published": p.iso, "creator_id": 4},
        "creator": {"id": 4, "name": p.who, "published": "2020-01-01T00:00:00Z", "bio": BIO(p)},
        "post": {"id": 9, "name": "Harbour", "body": BIO(A), "published": "2024-05-01T00:00:00Z"},
        "community": {"id": 2, "name": "sea", "description": BIO(B)},
    })}),
    "elasticsearch.json": dumped({"hits": {"total": {"value": 3}, "hits": each(lambda p: {
        "_index": "posts", "_id": str(p.n),
        "_source": {"message": p.text, "@timestamp": p.iso, "user": {"name": p.who}},
    })}}),
    "mongo.jsonl": json_lines(*each(lambda p: {
        "_id": {"$oid": f"{p.n:024x}"}, "text": p.text, "author": p.who,
        "createdAt": {"$date": {"$numberLong": str(p.unix * 1000)}},
    })),
    "talkwalker.csv": table(lambda p: {
        "indexed": "01/06/24 10:00:00", "published": f"{p.at:%d/%m/%y %T}", "content": p.text,
        "title": "", "extra_author_attributes.name": p.who,
        "extra_source_attributes.name": "Twitter",
    }),
    "telethon.jsonl": json_lines(*each(lambda p: {
        "id": p.n, "date": str(p.at), "message": p.text, "post": True, "post_author": p.who,
        "media": {"webpage": {"description": BIO(p)}}, "replies": {"replies": 0},
    })),
    "yt-dlp.json": dumped({
        "id": "v", "title": "A film", "description": BIO(A), "timestamp": 1714521600,
        "channel": "TV", "comments": each(lambda p: {
            "id": f"U{p.n}", "text": p.text, "author": p.who, "timestamp": p.unix,
        }),
    }),
    "instaloader.jsonl": json_lines(*each(lambda p: {"node": {
        "id": str(p.n), "edge_media_to_caption": {"edges": [{"node": {"text": p.text}}]},
        "owner": {"username": p.who}, "taken_at_timestamp": p.unix, "accessibility_caption": BIO(p),
    }, "instaloader": {"version": "4"}})),
    "meta-ads-day.json": dumped({"data": each(lambda p: {
        "id": str(p.n), "ad_creation_time": f"{p.at:%F}", "ad_creative_bodies": [p.text],
        "ad_delivery_start_time": "2024-06-01", "page_name": p.who,
    })}),
    "news-please.jsonl": json_lines(*each(lambda p: {
        "date_download": "2024-06-01 00:00:00", "date_publish": f"{p.at:%F %T}", "title": p.title,
        "description": BIO(p), "maintext": p.text, "source_domain": p.who,
    })),
    "by-account.json": dumped(each(lambda p: {
        "username": p.who, "description": BIO(p), "created_at": "2012-01-01",
        "tweets": [{"text": p.text, "time": p.iso}],
    })),
    "google-sheets.json": dumped({"range": "A1:C4", "values": [
        ["text", "date", "author"], *each(lambda p: [p.text, p.iso, p.who])
    ]}),
    "debates-day.xml": "<debates>" + "".join(each(lambda p:
        f'<speech id="s{p.n}" speakername="{p.who}" date="{p.at:%F}"><p>{p.text}</p></speech>'
    )) + "</debates>",
    "gale-day.txt": "".join(each(lambda p:
        f"Title: {p.title}\nSource: {p.who}\nDate: {p.at:%b. %d, %Y}\nFull Text:\n{p.text}\n\n"
    )),
    "ruled-day.txt": "".join(each(lambda p:
        f"Headline: {p.title}\nSource: {p.who}\nDate: {p.at:%F}\n\n{p.text}\n\n-----\n"
    )),
    "references-day.ris": "".join(each(lambda p:
        f"TY  - NEWS\r\nT1  - {p.title}\r\nJF  - {p.who}\r\nDA  - {p.at:%Y/%m/%d}/\r\n"
        f"AB  - {p.text}\r\nKW  - sea\r\nER  - \r\n\r\n"
    )),
    "anonymous-blog-day.html": "<html><body>" + "".join(each(lambda p:
        f'<article><h2>{p.title}</h2><time datetime="{p.at:%F}">May</time><p>{p.text}</p></article>'
    )) + "</body></html>",
    "minet.csv": table(lambda p: {
        "id": p.n, "timestamp_utc": p.unix, "local_time": f"{p.at:%F}T{p.at.hour + 2}:30:00",
        "user_screen_name": p.who, "text": p.text, "source_name": "Tweetbot for Mac",
        "user_created_at": "2012-01-01T00:00:00",
    }),
    "twint.csv": table(lambda p: {
        "id": p.n, "created_at": f"{p.at:%F} {p.at.hour + 2}:30:00 W. Europe Daylight Time",
        "date": f"{p.at:%F}", "time": f"{p.at.hour + 2}:30:00", "timezone": "+0200",
        "username": p.who, "tweet": p.text,
    }),
    "telegram.json": dumped({"name": "Harbour", "type": "public_supergroup", "id": 1, "messages": [
        {"id": 0, "type": "service", "date_unixtime": "1715000000", "actor_id": "u1", "text": ""},
        *each(lambda p: {
            "id": p.n, "type": "message", "date": f"{p.at:%F}T{p.at.hour + 2}:30:00",
            "date_unixtime": str(p.unix), "from": p.who, "from_id": "user1",
            "text": [{"type": "bold", "text": p.text[:3]}, p.text[3:]] if p.n < 3 else p.text,
            "text_entities": [{"type": "plain", "text": p.text}],
        }),
    ]}),
    "anonymous-qualtrics.csv": table(lambda p: {
        "StartDate": f"{p.at:%F} 08:00:00", "EndDate": f"{p.at:%F %T}", "Status": "IP Address",
        "RecordedDate": f"{p.at:%F %T}", "ResponseId": f"R_{p.n}", "Q1": "Yes", "Q2_4_TEXT": p.text,
    }, below_header=[
        ["Start Date", "End Date", "Response Type", "Recorded Date", "Response ID", "Go?", "Why?"],
        [json.dumps({"ImportId": name}) for name in ["startDate", *"abcdef"]],
    ]),
    "meltwater-social.csv": table(lambda p: {
        "Date": p.iso, "Headline": "", "Opening Text": "", "Hit Sentence": p.text,
        "Source": "Twitter", "Influencer": p.who, "Twitter Bio": BIO(p),
    }),
    "nodexl.csv": table(lambda p: {
        "Vertex 1": p.who, "Vertex 2": "vole", "ID": p.n, "Tweet": p.text,
        "Tweet Date (UTC)": p.iso, "Imported ID": 70 + p.n,
    }) + f"{C.who},mink,4,{C.text},{C.iso},73\n",
    "tags.csv": table(lambda p: {"from_user": p.who, "text": p.text, "created_at": p.iso}),
    "tweepy.csv": table(lambda p: {"user": p.who, "text": p.text.encode(), "created_at": p.iso}),
    "weibo.csv": table(lambda p: {
        "user_id": p.n % 2, "用户昵称": p.who, "微博正文": p.text, "发布时间": p.iso,
    }),
    "export-comments.csv": table(lambda p: {
        "Name (click to view profile)": p.who, "Profile ID": f"ID: 10045{p.n % 2}", "Date": p.iso,
        "Comment": p.text,
    }),
    "comment-downloader.json": json_lines(*each(lambda p: {
        "text": p.text, "time": f"{p.n} months ago", "author": p.who, "time_parsed": p.unix + 0.1,
    })),
    "discord.txt": f"{'=' * 62}\nGuild: Harbour\nChannel: general\n{'=' * 62}\n\n" + "".join(
        each(lambda p: f"[{p.at:%m/%d/%Y %I:%M %p}] {p.who}\n{p.text}\n\n")
    ).replace("winter.", "winter.\n\n{Reactions}\nwave (2)") + f"{'=' * 62}\nExported 3 message(s)",
    "anonymous-instagram.zip": zipped({
        "your_instagram_activity/media/posts_1.json": dumped(each(lambda p: {
            "media": [{"creation_timestamp": p.unix, "title": "" if p is B else p.text}],
            **({"title": p.text} if p is B else {}),
        })),
        "your_instagram_activity/messages/inbox/vole_1/message_1.json": dumped(
            {"messages": [{"sender_name": "vole", "content": "A private word"}]}
        ),
    }),
    "newsapi-pandas.csv": table(lambda p: {
        "source": {"id": None, "name": p.who}, "author": f"Writer {p.n}", "title": p.title,
        "publishedAt": p.iso, "content": p.text,
    }),
    "newswhip.json": dumped(each(lambda p: {
        "publication_timestamp": p.unix * 1000, "headline": p.title, "excerpt": p.text,
        "source": {"publisher": p.who},
    })),
    "brand24.csv": table(lambda p: {
        "Date": f"{p.at:%F}", "Hrs": f"{p.at:%H:%M}", "Title": p.title, "Content": p.text,
        "Source": "https://example.org", "Domain": p.who,
    }),
    "trafilatura-day.jsonl": json_lines(*each(lambda p: {
        "title": p.title, "author": f"Writer {p.n}", "hostname": p.who, "date": f"{p.at:%F}",
        "text": p.text, "source": "https://example.org",
    })),
    "swissdox.tsv": table(lambda p: {
        "pubtime": f"{p.at:%F %T}+00", "medium_code": "HB", "medium_name": p.who, "head": p.title,
        "content": f"<tx><p>{p.text}</p></tx>",
    }, delimiter="\t"),
    "ebsco-day.csv": table(lambda p: {
        "longDBName": "Newspaper Source", "title": p.title, "abstract": p.text, "source": p.who,
        "publicationDate": f"{p.at:%Y%m%d}", "publisher": "Harbour Media",
    }),
    "proquest-tdm-day.zip": zipped({f"{p.n}.xml":
        f"<RECORD><GOID>{p.n}</GOID><Obj><NumericDate>{p.at:%F}</NumericDate></Obj><TextInfo><Text>"
        f"{escape(f'<html><body><p>{p.text}</p></body></html>')}</Text></TextInfo>"
        f"<DFS><PubFrosting><Title>{p.who}</Title></PubFrosting></DFS></RECORD>"
    for p in POSTS}),
    "wordpress.xml": '<rss xmlns:content="c" xmlns:excerpt="e" xmlns:wp="w"><channel>' + "".join(
        f"<item><title>{p.title}</title><author>{p.who}</author><description/>"
        f"<content:encoded>{p.text}</content:encoded><excerpt:encoded>More</excerpt:encoded>"
        f"<wp:post_date_gmt>{p.at:%F %T}</wp:post_date_gmt><wp:status>{status}</wp:status>"
        f"<wp:post_type>post</wp:post_type></item>"
        for p, status in [*each(lambda p: (p, "publish")), (A, "private")]
    ) + "</channel></rss>",
    "feed.atom": '<feed xmlns="http://www.w3.org/2005/Atom">' + "".join(each(lambda p:
        f"<entry><published>{p.iso}</published><author><name>{p.who}</name></author>"
        f'<summary>{BIO(p)}</summary><content type="xhtml"><div><p>{p.text}</p></div></content>'
        "</entry>"
    )) + "</feed>",
    "german-day.csv": table(lambda p: {
        "Nr": p.n, "Erscheinungsdatum": f"{p.at:%d.%m.%Y}", "Quelle": p.who, "Titel": f"Teil {p.n}",
        "Volltext": p.text,
    }, delimiter=";"),
}  # fmt: skip
