use super::*;

/// Each statement as `source>target key=value ...`, joined by ` | `.
fn read(text: &str) -> String {
    let document = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let show = |statement: &Statement| {
        let pairs = statement.modifiers.iter().map(|(key, value)| match value {
            Value::Text(text) => format!(" {key}=<{text}>"),
            Value::Integer(integer) => format!(" {key}={integer}"),
            Value::Number(number) => format!(" {key}={number:?}"),
            Value::Bool(flag) => format!(" {key}={flag}"),
        });
        format!("{}>{}{}", statement.source, statement.target, pairs.collect::<String>())
    };
    document.statements.iter().map(show).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn assert_refused(text: &str, line: u32, cause: &str) {
    let error = parse(text).expect_err(text);
    assert!(error.line == line && error.message.contains(cause), "{text:?}: {error}");
}

#[test]
fn every_arrow_makes_an_edge_wherever_the_line_breaks() {
    for arrow in "->,-->,- >,=>,—>,–>,＝＞,→,⟶,⇒,➔,➜,➡,⮕,➡\u{fe0f}".split(',')
    {
        for gap in ["", "\u{3000}", "\n", "\r", " # why\r\n\r\n  "] {
            let text = format!("[a]{gap}{arrow}{gap}[b]{gap}::mod(n=1){gap}{arrow} [c]");
            assert_eq!(read(&text), "a>b n=1 | b>c", "{text:?}");
        }
        assert_refused(&format!("[a{arrow}b] -> [c]"), 1, "holds an arrow");
    }
}

#[test]
fn names_are_normalised_and_otherwise_kept() {
    assert_eq!(read("[ my\u{a0} app : Zoe\u{308} ] -> [x <= F#//y]"), "my_app:Zoë>x_<=_F#//y");
    let longest = "e\u{301}".repeat(256);
    assert!(parse(&format!("[{longest}:{longest}] -> [b]")).is_ok());
    assert_refused(&format!("[{longest}e] -> [b]"), 1, "256");
    assert_refused("[a: ] -> [b]", 1, "empty");
    assert_refused("[a:b:c]\n-> [d]", 1, "second colon");
    assert_refused("[a] -> [b\nc]", 1, "not closed");
}

#[test]
fn markdown_around_statements_is_ignored() {
    for text in [
        "> - `[a] -> [b]`;\n> 12) `[c] -> [d].` // done",
        "- > [a] -> [b]\n- > [c] -> [d]",
        "`[a] -> [b]`, `[c] -> [d]`",
        "> ```STL\n> [a]\n>\n> -> [b] ::mod(\n> )\n> ```\nThen:\n~~~Text\nso\n[c] -> [d]",
        "[a] -> [b]\n````md\n```stl\n[x] -> [y]\n```\n````\n[c] -> [d]",
        "> ```c\n> x[0]->y\n[a] -> [b]\n[c] -> [d]",
    ] {
        assert_eq!(read(text), "a>b | c>d", "{text:?}");
    }
}

#[test]
fn prose_and_foreign_fences_are_reported_and_lines_are_those_of_the_text() {
    let text =
        "Hi.\r[1]\r[a] ->\r[b]\r-> [c]\r=> so it goes\r# x\r```js\r[p] => [q]\r```\r\rmod(x) too";
    let document = parse(text).unwrap();
    assert_eq!(document.skipped, [(1, 2), (6, 6), (8, 10), (12, 12)]);
    assert_eq!(document.statements.iter().map(|s| s.line).collect::<Vec<_>>(), [3, 5]);
    assert_refused("# x\n\nOnly words.", 3, "no statement");
    assert_refused("1984.", 1, "no statement");
    assert_refused("```json\n[a] -> [b]\n```", 1, "no statement");
    assert_eq!(read("```stl\n// none\n```"), "");
}

#[test]
fn a_faulty_statement_is_never_skipped_as_prose() {
    for (line, cause) in [
        ("In C# and in #4, [c] -> [d]", "not a statement"),
        ("- c → d. # no brackets", "not a statement"),
        ("```stl [c] -> [d]", "not a statement"),
        ("-[c] -> [d]", "not a statement"),
        ("[c] ⇐ [d]", "forward arrow"),
        ("[c] ↦ [d]", "forward arrow"),
        ("<- [d]", "forward arrow"),
        ("-> d", "no target"),
        ("[c] ->\n\nThe end.", "no target"),
        ("* [c][d]", "no arrow"),
        ("[c] -> [d]..", "follows a statement"),
        ("::MOD(n=1)", "not a block"),
        ("mod(n=1)", "::mod("),
    ] {
        assert_refused(&format!("[a] -> [b]\n{line}"), 2, cause);
    }
    assert_refused("[a] -> [b],\n[c]", 2, "no arrow");
    assert_refused("[a] -> [b];\n::mod(n=1)", 2, "no edge");
    assert_refused("```stl\n[a]\n[b] -> [c]", 2, "no arrow");
    assert_refused("```stl\nwords\n```", 2, "not a statement");
}

#[test]
fn values_take_their_type_from_the_key_and_the_quotes() {
    for (block, expected) in [
        ("SALIENCE: '40%', Strength=-0, certainty=1", "salience=0.4 strength=0.0 certainty=1.0"),
        ("Priority=2, Hue=TRUE, Value=true, p='2'", "priority=2 Hue=true value=<true> p=<2>"),
        (
            "a=9223372036854775808, b=1e999, c=1e-999",
            "a=<9223372036854775808> b=<1e999> c=<1e-999>",
        ),
        ("a=nan, b=-inf, c=-, d=1E2, e=1.2.3", "a=<nan> b=<-inf> c=<-> d=100.0 e=<1.2.3>"),
        ("u: https://x.org/#a // why\n, c=#fff, n=it's", "u=<https://x.org/#a> c=<#fff> n=<it's>"),
        (r#"a='\'\"\\', b=“x\”—\n”, c="""#, r#"a=<'\"\> b=<x”—\n> c=<>"#),
        ("a=[[1], \"])\", it's], b=[wip] two", "a=<[[1], \"])\", it's]> b=<[wip] two>"),
        ("n=1, N=2) mod(n=1.0", "n=1 N=2"),
    ] {
        assert_eq!(read(&format!("[a] -> [b] ::mod({block})")), format!("a>b {expected}"));
    }
}

#[test]
fn a_faulty_block_names_its_line() {
    for (block, line, cause) in [
        ("\nx=1\ny=2\n)", 3, "comma"),
        ("\nx=1,\nflag\n)", 3, "no value"),
        ("\nx=,\n)", 2, "missing"),
        ("x=1,,)", 1, "expected a key"),
        ("\nx=1,\n- [c] -> [d] ::mod(y=2)", 1, "never closed"),
        ("x=1\nNote: that is all (really).", 1, "never closed"),
        ("x=bay #2)", 1, "never closed"),
        ("rule=a)\n::mod(RULE=b)", 2, "two different"),
        ("\nprobability=true)", 2, "0 to 1"),
        ("intensity=101%)", 1, "0 to 1"),
        ("x=f(y))", 1, "quote"),
        ("x=[1,\n2])", 1, "closing `]`"),
        ("\nx=‘a\n’)", 2, "closing ’"),
    ] {
        assert_refused(&format!("[a] -> [b] ::mod({block}"), line, cause);
    }
}

#[test]
fn a_repeated_key_is_found_among_many() {
    let keys: String = (0..100).map(|n| format!("k{n}={n},")).collect();
    for n in 0..100 {
        let text = format!("[a] -> [b] ::mod({keys} k{n}={n})");
        assert_eq!(parse(&text).unwrap().statements[0].modifiers.len(), 100);
        assert_refused(&format!("[a] -> [b] ::mod({keys} k{n}=x)"), 1, "two different");
    }
}

#[test]
fn keys_one_edit_from_confidence_are_refused() {
    for key in
        ["", "onfidence", "Confidences", "confidance", "confidnece", "cönfidence", "conffidence"]
    {
        assert!(canonical_key(key).is_err(), "{key}");
    }
    for key in ["confident", "coincidence", "confidence_note", "Colour"] {
        assert_eq!(canonical_key(key).unwrap(), key);
    }
    assert_eq!(canonical_key("CONFIDENCE").unwrap(), "confidence");
}

#[test]
fn messages_show_a_short_printable_excerpt() {
    let error = parse(&format!("[a] -> [b] \u{1b}[2J{}", "x".repeat(9999))).unwrap_err();
    assert!(error.message.len() < 200 && !error.message.contains('\u{1b}'), "{error}");
}

#[test]
fn any_mix_of_tokens_gives_statements_or_a_line_of_the_text() {
    let tokens: Vec<_> =
        "[a]|[é b]|[|]|->|- >|→|<-|\u{fe0f}|::mod(|)|k=|confidence|:|,|\"|'|“|”|—|\\|\n|\r| \
        |\u{a0}|#|//|`|```|stl|> |1.|•|%|[a]->[b]|[a]->[b]::mod(k="
            .split('|')
            .collect();
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for _ in 0..100_000 {
        let text: String = (0..below(12)).map(|_| tokens[below(tokens.len())]).collect();
        let lines = 1..=text.split(['\n', '\r']).count() as u32;
        match parse(&text) {
            Ok(document) => assert!(document.statements.iter().all(|s| lines.contains(&s.line))),
            Err(error) => assert!(lines.contains(&error.line), "{text:?}"),
        }
    }
}
