//! English words that stand for each other, which a stemmer does not bring together.

use std::sync::LazyLock;

use super::stem;
use crate::pool::Map;

/// What another form of a word is worth, and another word for the same or a wider thing.
const FORM: f32 = 0.9;
const SYNONYM: f32 = 0.7;

/// Forms that are more often another word, such as "left", "rose" and "bit", are left out.
const FORMS: &str = "
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, dig dug, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go goes went gone, grow grew grown, hang hung, hear heard, hide hid hidden,
    hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made,
    mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, seek sought,
    sell sold, send sent, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam swum,
    take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written,
    child children, foot feet, knife knives, man men, mouse mice, person people, tooth teeth,
    wife wives, woman women";

/// Words before a `>` are alike, and those after it are wider: each of them stands for those
/// before it, and they for it. So "parent" finds "mother", and "father" does not.
const SYNONYMS: &str = "
    father dad daddy papa > parent, mother mom mum mommy mama > parent,
    son > child children kid, daughter > child children kid, child children kid offspring,
    husband hubby > spouse married, wife > spouse married, spouse married,
    brother > sibling, sister > sibling, grandmother grandma granny > grandparent,
    grandfather grandpa > grandparent, family > parent child children kid husband wife sibling,
    friend buddy pal, colleague coworker, boss manager supervisor,
    born birth birthplace, die death dead, live reside, home house, city town,
    job occupation profession career work, employer > company work,
    nation nationality country citizen, sex gender, religion faith,
    school college university education, doctor physician, illness sick disease,
    dog puppy pup > pet, cat kitten kitty > pet, car automobile vehicle, phone telephone,
    film movie, photo photograph picture pic, author writer, book novel, song music,
    buy bought purchase, begin began start, finish complete, trip travel journey,
    vacation holiday, exercise workout, meal food dish, favorite favourite fave,
    color colour, center centre, theater theatre, neighbor neighbour";

static RELATED: LazyLock<Map<String, Vec<(String, f32)>>> = LazyLock::new(|| {
    let mut related: Map<String, Vec<(String, f32)>> = Map::default();
    let mut relate = |one: &String, other: &String, share| {
        let known = related.entry(one.clone()).or_default();
        if one != other && known.iter().all(|it| it.0 != *other) {
            known.push((other.clone(), share));
        }
    };
    for (groups, share) in [(FORMS, FORM), (SYNONYMS, SYNONYM)] {
        for group in groups.split(',') {
            let (alike, wider) = group.split_once('>').unwrap_or((group, ""));
            let [alike, wider]: [Vec<String>; 2] = [alike, wider]
                .map(|words| words.split_whitespace().map(|it| stem(it).into_owned()).collect());
            for word in &alike {
                for other in alike.iter().chain(&wider) {
                    relate(word, other, share);
                    relate(other, word, share);
                }
            }
        }
    }
    related
});

/// The terms that may stand for a term, each with the share of its weight that they get.
pub fn related(term: &str) -> &'static [(String, f32)] {
    RELATED.get(term).map_or(&[], Vec::as_slice)
}
