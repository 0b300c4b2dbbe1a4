"""`stg ui` in Chromium, in front of a real daemon."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import requests
from playwright.sync_api import expect

from stg_api import items, v1

QUESTION = "Why would Recipe Search show stale results?"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def ask(page, question):
    page.get_by_label("Question").fill(question)
    press(page, "Ask")
    expect(page.locator("#panel h2")).to_have_text(question)


def opened(page, text):
    card = page.locator(".card").filter(has=page.locator("summary", has_text=text)).first
    card.locator("summary").click()
    return card


def stored(memory):
    return memory.call(v1.ListMemoriesRequest(page_size=1000), v1.ListMemoriesResponse)


def test_asking_shows_the_waves_and_the_reasons_and_leaves_no_trace(page, memory):
    events = list(memory.propagate_stream(QUESTION, learn=False, explain=True))
    result, before = events[-1].result, stored(memory)
    ask(page, QUESTION)
    shown = page.locator(".card").evaluate_all("cards => cards.map(each => each.dataset.id)")
    assert shown == [each.id for each in result.memories]
    waves = ["Seeds", *(f"Wave {each.wave.round}" for each in events[1:-1])]
    assert len(waves) > 1
    expect(page.locator("#waves [aria-pressed]")).to_have_text(waves)
    expect(page.locator("#waves [aria-pressed=true]")).to_have_text(waves[-1])

    why = opened(page, "Data_Team").locator(".why")
    expect(why).to_contain_text(re.compile("matched .* → through .* → this"))
    shares = [float(x.replace("−", "-")) for x in why.locator(".figure").all_inner_texts()]
    (expected,) = (each.score for each in result.memories if "Data_Team" in each.text)
    assert abs(sum(shares) - expected) < 0.01

    press(page, "Dream")
    expect(page.get_by_text("If it dreamt now")).to_be_visible()
    after = stored(memory)
    assert after.revision == before.revision
    for old, new in zip(before.memories, after.memories, strict=True):
        assert new.activation <= old.activation and new.salience <= old.salience


def test_what_the_agent_does_appears_live(page, memory):
    memory.remember("The cache is warmed at dawn.")
    expect(page.locator(".card", has_text="warmed at dawn")).to_be_visible()
    press(page, "Activity")
    memory.recall("When is the cache warmed?")
    entries = page.locator(".feed li", has_text="warmed at dawn")
    expect(entries.locator(".badge")).to_have_text(["recalled", "created"])
    revision = stored(memory).revision
    press(page, "Dream")
    expect(page.locator("#panel")).to_contain_text(re.compile("Would be consolidated.*at dawn"))
    assert stored(memory).revision == revision


def test_a_concept_has_a_history_and_can_be_pinned_and_corrected(page, memory):
    press(page, "Concepts")
    page.get_by_label("Find a concept").fill("webs")
    expect(page.locator(".row")).to_have_count(1)
    page.locator(".row").click()
    press(page, "Its timeline")
    expect(page.locator(".timeline .card").last).to_contain_text("Frankfurt")
    card = opened(page, "Dublin")
    expect(card.locator(".history li")).to_contain_text(["Frankfurt", "Dublin"])
    press(card, "Pin")
    expect(card.locator(".badge.pinned")).to_be_visible()
    press(card, "Correct")
    page.get_by_label("Object").fill("Oslo")
    press(page, "Save")
    expect(card.locator(".badge.superseded")).to_be_visible()
    best = memory.recall("Where is the Website hosted?").memories[0]
    assert (best.relation, best.target.name, best.pinned) == ("is hosted in", "Oslo", True)
    assert best.time.ToJsonString() == "2025-09-15T00:00:00Z"


def test_a_corrected_episode_keeps_all_but_its_text(page, memory):
    fields = {"speaker": "Mira", "thread": "ops", "about": "Checkout", "time": "2025-03-01"}
    old = memory.remember("Refunds take tree days.", key="refunds", **fields)
    ask(page, "refunds")
    press(opened(page, "tree days"), "Correct")
    page.get_by_label("Text").fill("Refunds take three days.")
    press(page, "Save")
    expect(page.locator(".card.old")).to_contain_text("tree days")
    before, after = memory.call(v1.GetHistoryRequest(id=old), v1.GetHistoryResponse).memories
    assert (before.superseded_by, after.text) == (after.id, "Refunds take three days.")
    for name in (*fields, "key"):
        assert getattr(after, name) == getattr(before, name)


def test_forgetting_is_previewed_and_leaves_nothing_on_the_page(page, memory):
    secret = memory.remember("The vault code is zebra.")
    ask(page, "What is the vault code?")
    card = opened(page, "zebra")
    press(card, "Forget")
    expect(page.locator("dialog li")).to_have_text(["The vault code is zebra."])
    press(page, "Cancel")
    assert secret in [each.id for each in stored(memory).memories]
    press(card, "Forget")
    press(page, "Erase")
    expect(page.get_by_text("Nothing came back")).to_be_visible()
    assert secret not in [each.id for each in stored(memory).memories]
    press(page, "Activity")
    expect(page.locator(".feed .erased")).to_be_visible()
    assert "zebra" not in page.content()


def test_what_was_written_after_a_preview_is_not_erased_unseen(page, memory):
    press(page, "Concepts")
    page.locator(".row", has_text="Checkout").click()
    press(page, "Forget all about it")
    expect(page.locator("dialog li")).to_have_count(3)
    memory.add_edge("Checkout", "Vouchers", relation="accepts")
    press(page, "Erase")
    expect(page.locator("dialog li")).to_have_count(4)
    assert "Checkout" in str(stored(memory))
    press(page, "Erase")
    expect(page.locator("#toast")).to_contain_text("Erased 4 memories")
    assert "Checkout" not in str(stored(memory))


def test_stored_markup_and_escapes_show_as_text(page, memory):
    memory.remember(f"Widget {MARKUP} \x1b[31m", speaker=MARKUP, metadata={"note": MARKUP})
    memory.add_edge("Widget", "<b>bold</b>", relation=MARKUP)
    ask(page, f"Widget {MARKUP}")
    card = opened(page, "[31m")
    expect(card.locator("summary .text")).to_have_text(f"Widget {MARKUP} \\u001b[31m")
    expect(card.locator("dl")).to_contain_text(MARKUP)
    for tab in ("Timeline", "Activity"):
        press(page, tab)
        expect(page.locator("#panel :is(.timeline, .feed)")).to_contain_text("<b>bold</b>")
        assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.ran") is None


def test_only_the_neighbourhood_of_a_large_memory_is_drawn(page, memory):
    memory.write([items.fact("Hub", f"Spoke{n}", "feeds") for n in range(2000)])
    ask(page, "Hub")
    drawn = int(re.search(r"\d+", page.locator("#graph").get_attribute("aria-label"))[0])
    assert 10 < drawn < 200


def test_the_link_works_once(page, link, browser):
    page.reload()
    expect(page.locator(".tiles")).to_be_visible()
    with browser.new_context() as other:
        late = other.new_page()
        late.goto(link)
        expect(late.get_by_text("This page needs a new link")).to_be_visible()


def test_no_other_origin_or_host_name_can_call_it(link, context, memory, tmp_path):
    url, _, code = link.partition("#")
    session = requests.Session()
    session.trust_env = False

    def status(path, data="{}", **headers):
        return session.post(url + path, data=data, headers=headers).status_code

    assert status("v1/GetStats") == 401
    assert status("enter", "wrong") == 403
    assert status("enter", code, Origin="null") == 403
    token = f"Bearer {session.post(url + 'enter', data=code).json()['token']}"
    assert status("v1/GetStats", Authorization=token) == 200
    assert status("v1/GetStats", Authorization=token, Host="other.test") == 403
    assert status("v1/GetStats", Authorization=token, Origin="http://other.test") == 403
    assert status("v1/DeleteAgent", Authorization=token) == 404
    for body in (b"{", b"\xff", b"[1]", b'{"nonsense": 1}'):
        assert status("v1/GetStats", body, Authorization=token) == 400
    policy = session.get(url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy

    # A page on another port fails even with the token.
    before = stored(memory).revision
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        outcome = page.evaluate(
            """([url, authorization]) => fetch(url + "v1/Forget", {
                method: "POST",
                headers: {authorization},
                body: '{"filter": {"kinds": ["KIND_FACT"]}}',
            }).then(() => "answered", () => "refused")""",
            [url, token],
        )
        neighbour.shutdown()
    assert (outcome, stored(memory).revision) == ("refused", before)
