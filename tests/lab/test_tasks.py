"""Reading tasks, and scoring answers by rule."""

import codecs
from datetime import date
from itertools import permutations, product

import pytest

from accounts.errors import Invalid
from lab.trials.scoring import by_rule
from lab.trials.spreadsheet import as_text
from lab.trials.task_files import MOST_TASKS, read_tasks, sample_tasks
from lab.trials.task_rules import checked_tasks

CLEAN = 'task,expected,tolerance\n"Wie heißt das Café, bitte?",Müller,\n"Two\nlines",1234.5,0.5\n'
SAME = {
    "Excel": codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
    "from a chat": f"```csv\n{CLEAN}```\n".encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.encode("cp1252"),
    "title and gaps": f"My tasks,,\n\n{CLEAN},,\n\n".encode(),
    "semicolons": 'Nr;Question ;Expected Answer;Tolerance\n'
        '1;Wie heißt das Café, bitte?;Müller;\n2;"Two\nlines";1.234,5;0,5'.encode(),
    "tabs": 'prompt\tanswer\ttolerance\nWie heißt das Café, bitte?\tMüller\n"Two\nlines"\t1,234.5\t0.5\n'.encode(),
    "JSONL": '{"task": "Wie heißt das Café, bitte?", "expected": "Müller"}\n\n'
        '{"input": "Two\\nlines", "target": 1234.5, "tolerance": 0.5}'.encode(),
    "other headings": CLEAN.replace("expected,tolerance", "Expected Result,Tolerance (abs)").encode(),
    "JSONL with comments": '// Exported on Monday\n/* two\nlines */\n'
        '{"task": "Wie heißt das Café, bitte?", "expectedAnswer": "Müller"},\n  # task, expected\n'
        '{"task": "Two\\nlines", "ground_truth": 1234.5, "tolerance": 0.5}\n// End'.encode(),
    "JSON": '[{"task": "Wie heißt das Café, bitte?", "expected": "Müller", "id": 1},\n'
        '{"task": "Two\\nlines", "expected": "1234.5", "tolerance": "0.5"}]'.encode(),
}  # fmt: skip


def tasks_in(data):
    return [(t.text, t.expected, t.scorer, t.tolerance) for t in checked_tasks(read_tasks(data), None, "")]


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_same_tasks(form):
    clean = [("Wie heißt das Café, bitte?", "Müller", "contains", ""), ("Two\nlines", "1234.5", "number", "0.5")]
    assert tasks_in(SAME[form]) == tasks_in(CLEAN.encode()) == clean


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "needs a header"),
        (b"What is 2+2?,4\n", "needs a header"),
        (b"task,expected\n", "has none"),
        (b"task,expected\nOne, two or three?,two\n", "Line 2 has more cells"),
        (b'task,expected\nFine,1\n"Open,2\nLost,3\n', "Line 3 is not valid CSV"),
        (b"task,task\na,b\n", "two columns named task"),
        (b'task,expected\nHow many?,"1,234"\n', "could be 1234 or 1.234"),
        (b"task;expected\nHow many?;1.234\nHow long?;2,5\n", "could be 1234 or 1.234"),
        (b"task,expected,scorer\nHow many?,many,number\n", "Line 2: The expected answer .many. is not a number"),
        (b"task,scorer\nWhy?,exact\n", "needs an expected answer"),
        (b"task,scorer\nWhy?,juge\n", "Did you mean judge"),
        (b"task,script\nWhy?,anser == 1\n", "anser"),
        (b"task,expected,tolerance\nTotal,,2.5\n", "needs an expected answer"),
        (b"task,expected\n,4\n", "Line 2: The task is empty"),
        (b"task,Expcted\nWhy?,4\n", "Expcted. is not recognised. Did you mean expected"),
        (b"task,expected,tolerence\nWhy?,4,1\n", "Did you mean tolerance"),
        (b"task,Expected low,Expected high\nWhy?,4,5\n", "could hold the expected answer"),
        (b"task,expected\nOne?,1\nTwo?,2\nTotal,3\n", "Line 4 is a totals row"),
        (b'# One\n/* Two\n*/\n{"task": }', "Line 4 is not valid JSON"),
        (b'My tasks\n{"task": "a"}', "Line 1 is not valid JSON"),
        (b'{"task": "a"}\n{"task": }', "Line 2 is not valid JSON"),
        (b'{"task": "a"}\n{"tusk": "b"}', "Line 2 must be an object"),
        (b'{"task": "a", "expected": [1]}', "must be text or a number"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b"task\n" + b"Why?\n" * (MOST_TASKS + 1), "has more", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(data, fault):
    with pytest.raises(Invalid, match=fault):
        tasks_in(data)


@pytest.mark.parametrize(
    ("scorer", "expected", "tolerance", "right", "wrong"),
    [
        ("exact", "Paris", "", ["paris.", " **Paris** ", "Not Lyon.\n**Answer:** Paris"], ["It is Paris", "Parish"]),
        ("contains", "no", "", ["No, it is not.", "I say no"], ["I know", "Yes or no?\nAnswer: yes"]),
        ("contains", "12", "", ["There are 12."], ["112", "12.5", "0.12"]),
        ("contains", "東京", "", ["首都は東京です"], ["京都"]),
        ("contains", "C++", "", ["Use C++17"], ["Use C"]),
        ("number", "1234.5", "", ["$1,234.50", "2 + 2, so 1234.5.", "Answer: 1234.5 (from 3 parts)"], ["1234", "none"]),
        ("number", "-5", "", ["It is -5", "\N{MINUS SIGN}5 degrees", "-$5"], ["3-5", "5"]),
        ("number", "0.3", "0.1", ["0.4", ".2", "3e-1"], ["0.41"]),
        ("number", "200", "1%", ["198", "202 m2"], ["197.9", "9" * 400]),
    ],
)
def test_rules(scorer, expected, tolerance, right, wrong):
    (task,) = checked_tasks([{"text": "?", "expected": expected, "tolerance": tolerance}], scorer, "")
    assert [by_rule(task, answer).score for answer in right + wrong] == [1] * len(right) + [0] * len(wrong)


@pytest.mark.parametrize(
    "heading", ["Expected Result", "expected-output", "Correct answer:", "Answers", "Expected (km)", "Expected length"]
)
def test_expected_column_aliases(heading):
    (task,) = read_tasks(f"Task #,Task,{heading},Notes\n1,How far?,12,\n".encode())
    assert (task["text"], task["expected"], task["ignored_columns"]) == ("How far?", "12", ["Task #"])


def test_an_expected_column_takes_precedence_over_a_recorded_answer():
    (task,) = read_tasks(b"task,answer,Expected Result\nHow far?,11,12\n")
    assert (task["expected"], task["ignored_columns"]) == ("12", ["answer"])


def score_answer(answer, expected, scorer=None, text="?"):
    (task,) = checked_tasks([{"text": text, "expected": expected}], scorer, "")
    return by_rule(task, answer).score


@pytest.mark.parametrize(
    "citation",
    [
        '[[web.a1: "Oslo had 1950 trams"]]',
        "[[notes: “Oslo had 1950 trams.\nAnswer: Oslo 1950”]]",
        "[[doc.guide: 'Oslo had 1950 trams']]",
        "[[doc.oslo.1950]]",
        '[[web.a1: "Oslo had 1950 tra',
        "([source](https://example.org/Oslo_(city)/1950))",
        "https://example.org/Oslo/1950",
    ],
)
def test_a_citation_is_not_scored_as_the_answer(citation):
    assert [score_answer(f"Bergen has 27 {citation}", each) for each in ("27", "Bergen", "1950", "Oslo")] == [
        1,
        1,
        0,
        0,
    ]


def test_text_that_resembles_a_citation_is_scored():
    assert score_answer('Bergen [[web.a1: "Oslo"]].', "Bergen", "exact") == 1
    assert score_answer("[[1, 2], [3, 4]]", "[[1, 2], [3, 4]]", "exact") == 1
    assert score_answer('Write [[doc.a: "b"]].', '[[doc.a: "b"]]') == 1
    assert score_answer("See https://example.org/faq", "example.org") == 1
    assert score_answer("It is 27 [3][^4].", "27") == score_answer("[27]", "27") == 1


@pytest.mark.parametrize(
    ("expected", "answers"),
    [
        (0.75, ["3/4", "3 / 4", "¾", r"$\boxed{\frac{3}{4}}$", "0,75", "1.5/2", "7.5 x 10^-1", "In 2019 3/4 did"]),
        (-2.5, ["-5/2", "-2 1/2", "-2½", r"-\dfrac{5}{2}", r"-2\frac{1}{2}", "\N{EN DASH}2.5"]),
        (8_406_215, ["8 406 215", "8\u202f406\u202f215", r"8\,406\,215", "8'406'215", "8.406.215", "84,06,215"]),
        (1234.5, ["1 234,5", "1.234,5", "1 234.5", "\uff11\uff12\uff13\uff14.\uff15"]),
        (4_100_000, ["4.1 million", "**4.1** Million", "$4.1m", "4.1M", "4,100k", "41 lakh", "41 hundred thousand"]),
        (3e8, [r"3 \times 10^{8}", "3\u00d710⁸ m/s", "0.3bn", "3e8"]),
        (1024, ["2^10", "2¹⁰"]),
        (
            250,
            ["250m", "250K", "250 m^2", "250 m²", "250 m s^-1", "250 km/h", "In 2019 250 came", "7,8,250.", "1\n250"],
        ),
        (2024, ["3/4/2024", "250 millionaires in 2024"]),
    ],
)
def test_a_number_is_parsed_whole(expected, answers):
    assert [answer for answer in answers if not score_answer(answer, expected)] == []


def test_the_first_digits_of_a_number_do_not_match():
    assert [score_answer(f"Answer: {answer}", 5) for answer in ("5/8", "5 000", "5 billion", "5,5", "5^2")] == [0] * 5


@pytest.mark.parametrize(
    "answer", ["1/0." + "0" * 400 + "1", "9^9999", "0^-1", "1e9999", "1 " * 50_000, "1," * 50_000], ids=range(6)
)
def test_an_extreme_number_scores_zero(answer):
    assert score_answer(answer, 5) == 0


def test_a_task_may_ask_for_a_number_in_millions():
    assert score_answer("5.5 million", 5.5, text="How many live there, in millions?") == 1
    assert score_answer("5.5 million", 5.5, text="How many live there?") == 0


def test_an_expected_number_may_have_a_fraction_or_a_scale_word():
    assert score_answer("5,500,000", "5.5 million") == score_answer("0.125", "1/8", "number") == 1
    assert [task.scorer for task in checked_tasks([{"text": "?", "expected": "9/11"}], None, "")] == ["contains"]


def test_the_samples_answers_are_right():
    roads = {"AB": 7, "AC": 3, "BC": 2, "BD": 4, "CE": 9, "DE": 1, "DF": 8, "EF": 3}
    routes = ("A" + "".join(way) + "F" for size in range(5) for way in permutations("BCDE", size))
    (winner,) = {
        order[0]
        for order in permutations(["Noor", "Emil", "Tariq", "Lena", "Yuki"])
        if 0 < (at := order.index)("Tariq") < at("Emil") == at("Noor") - 1 < at("Lena") - 1
    }
    answers = [
        7 * 12 - 19,
        4817 * 2963,
        240 * 1.15 * 0.85,
        sum(n for n in range(2, 200) if all(n % d for d in range(2, n))),
        2500 * (1 + 0.045 / 12) ** 72,
        (date(2024, 3, 9) - date(2023, 11, 17)).days,
        "seventeen sleepless beekeepers".count("e"),
        sum(5 * a + 10 * b + 25 * c <= 50 for a, b, c in product(range(11), repeat=3)),
        min(sum(roads.get("".join(sorted(route[i : i + 2])), 99) for i in range(len(route) - 1)) for route in routes),
        "Petra",
        winner,
        "".join(chr((ord(letter) - 97 - 7) % 26 + 97) for letter in "shualyu"),
    ]
    tasks = checked_tasks(sample_tasks(), None, "")
    assert [by_rule(task, f"Answer: {answer}").score for task, answer in zip(tasks, answers, strict=True)] == [1] * 12


def test_a_spreadsheet_keeps_text_as_text():
    risky = ["=1+1", " @SUM(A1)", "+1", "-2+3", "\t=1", "007", "1/2", "1e5", "12345678901234567"]
    assert [as_text(text) for text in risky] == [f"'{text}" for text in risky]
    assert [as_text(value) for value in ("Paris", "-5", "42", -0.5, None)] == ["Paris", "-5", "42", -0.5, None]
