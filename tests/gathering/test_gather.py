import datetime
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import rulegen
from rulegen.tables import read_table

LABS = """
patient,sex,drawn,crp,died
a,f,2024-03-01 08:00,10.1,no
a,f,2024-03-02 08:00,30.3,no
a,f,2024-03-02 08:01,900,no
b,m,2024-05-01 23:00,20,yes
b,m,2024-05-01 11:00,,yes
b,m,2024-05-01 12:00,50,yes
"""
SIMPLEST = "--per patient --when drawn --within 24h --take first,max"


@pytest.fixture
def gather(cli):
    """Write each table to a file, gather them, and return the lines printed. The summary or the error is in `said`."""

    def run(options, **tables):
        for name, text in tables.items():
            Path(f"{name}.csv").write_text(text.lstrip().replace(" | ", "\n"), encoding="utf-8")
        words = options.split() if isinstance(options, str) else options
        result = cli("gather", *(f"{name}.csv" for name in tables), *words)
        run.said = " ".join(result.stderr.split())
        return " | ".join(result.stdout.splitlines()) if result.exit_code == 0 else None

    return run


def test_the_simplest_form(gather):
    assert gather(SIMPLEST, labs=LABS) == "patient,sex,crp_first,crp_max,died | a,f,10.1,30.3,no | b,m,50.0,50.0,yes"
    found = rulegen.gather(pd.read_csv("labs.csv"), per="patient", when="drawn", within="24h", take=["first", "max"])
    assert pl.DataFrame(found).rows() == [("a", "f", 10.1, 30.3, "no"), ("b", "m", 50, 50, "yes")]


def test_with_no_window_given_nothing_after_the_index_time_counts(gather):
    assert gather("--per patient --when drawn", labs=LABS) == "patient,sex,crp_last,died | a,f,10.1,no | b,m,,yes"


def test_every_take(gather):
    labs = "id,day,x,ward | 1,2,0.9,b | 1,0,1.2,a | 1,1,3,c | 2,0,5,a | 3,0,,a"
    assert gather("--per id --when day --within 5 --take min,mean,sum,count,change", labs=labs) == (
        "id,x_min,x_mean,x_sum,x_count,x_change,ward_count | 1,0.9,1.7,5.1,3,-0.3,3 | 2,5.0,5.0,5.0,1,,1 | 3,,,,0,,1"
    )


def test_tables_are_joined_and_the_summary_counts_them(gather):
    tables = {
        "patients": "id,seen,age | 007,2024-01-10,60 | 008,2024-01-10,70 | 009,,80",
        "codes": "ID,noted,code | 7,2020-01-01,gout | 7,2024-01-10,Asthma | 7,2023-01-01,asthma | 8,2024-01-11,gout | "
        "8,,gout | 5,2020-01-01,asthma",
        "stays": "id,admitted | 8.0,2023-05-01 | 8.0,2023-06-01 | 8.0,2024-06-01",
    }
    assert gather("--per id --when noted,admitted --from seen --events code", **tables) == (
        "id,seen,age,code,admitted_count | 007,2024-01-10,60,asthma; gout,0 | 008,2024-01-10,70,none,2"
    )
    assert "codes.csv 6 1 1 3 2" in gather.said and "Left out: 1 case with no seen." in gather.said


def test_a_patients_records_are_joined_to_each_of_the_stays(gather):
    stays = "patient,stay,admitted | 1,1,10 | 1,2,50 | 2,3,10"
    labs = "patient,day,crp | 1,9,5 | 1,49,6 | 1,51,7 | 3,1,8"
    options = "--per patient,stay --when day --from admitted --before 30 --ignore admitted"
    assert gather(options, stays=stays, labs=labs).endswith("crp_last | 1,1,10,5 | 1,2,50,6 | 2,3,10,")
    assert "labs.csv 4 1 0 2 1" in gather.said


def test_names_in_two_tables_are_kept_apart(gather):
    paid, refunds = "id,day,amount,sex | 1,0,5,f | 1,1,6,f", "id,day,amount,sex | 1,0,1,f | 1,1,2,f"
    options = "--per id --when day --within 9 --take sum"
    assert gather(options, paid=paid, refunds=refunds) == "id,amount_sum,sex,refunds_amount_sum | 1,11,f,3"


LONG = (
    "id,day,test,result,unit | 1,0,CRP,<5,mg/L | 1,0,culture,negative, | 1,1,crp,12,mg/L | 1,1,Na,140,mmol/L | "
    "2,0,CRP,7,mg/L | 2,1,CRP,≥200,mg/L | 2,1,Na,131,mmol/L | 3,0,CRP,<5,mg/L | 3,1,CRP,<5,mg/L | 3,1,CRP,,mg/L | "
    "4,0,CRP,31,mg/L | 4,1,CRP,44.5,mg/L"
)
BY_NAME = "--per id --when day --within 1d --names test --values result"


def test_each_named_measure_has_its_own_type_unit_and_limits(gather):
    assert gather(f"{BY_NAME} --take first,max,mean,change --ignore Na", labs=LONG).split(" | ") == [
        "id,CRP_first,CRP_max,CRP_mean,CRP_change,culture_first",
        "1,<5 mg/L,12 mg/L,<=8.5 mg/L,>=7 mg/L,negative",
        "2,7 mg/L,>=200 mg/L,>=103.5 mg/L,>=193 mg/L,",
        "3,<5 mg/L,<5 mg/L,<=5 mg/L,,",
        "4,31 mg/L,44.5 mg/L,37.75 mg/L,13.5 mg/L,",
    ]
    again = read_table(rulegen.gather("labs.csv", per="id", when="day", within=1, names="test", values="result"))
    assert again.units["Na_last"] == "mmol/L" and again.frame["Na_last"].to_list() == [140, 131, None, None]


def test_names_and_events_are_words_whatever_they_look_like_and_a_name_may_be_the_outcome(gather):
    labs = 'id,day,test,result | 1,0,"urea, blood",5 | 1,0,"urea, urine",7 | 1,9,died,yes | 2,0,"urea, blood",6'
    codes = "id,day,icd | 1,0,250 | 1,0,401.9 | 2,0,250.00"
    assert gather(f"{BY_NAME} --events icd --target died", labs=labs, codes=codes) == (
        'id,"urea, blood_last","urea, urine_last",icd,died | 1,5,7,250; 401.9,yes | 2,6,,250.00,'
    )


def test_a_measure_in_two_units_is_refused(gather):
    assert gather(BY_NAME, labs=f"{LONG} | 4,1,CRP,3,mg/dL") is None
    assert "CRP is in mg/L and in mg/dL" in gather.said


def test_codes_for_missing_are_not_averaged_now_or_later(gather):
    labs = "id,day,x | 0,0,-999 | " + " | ".join(f"{row // 2},{row % 2},{row + 1}" for row in range(30))
    assert gather("--per id --when day --within 1 --take mean --save-recipe r.json", labs=labs).startswith(
        "id,x_mean | 0,1.5"
    )
    assert gather("--recipe r.json", labs="id,day,x | 1,0,-999 | 1,1,4") == "id,x_mean | 1,4.0"


@pytest.mark.parametrize("days", [[0, 0, 0], [0, 1, 2]])
def test_measures_in_one_column_are_not_mixed_unasked(gather, days):
    sizes = list(zip(days, ["sodium", "potassium", "glucose"], [140, 4, 70], strict=True))
    rows = (f"{id},{day},{name},{size + id / 10}" for id in range(12) for day, name, size in sizes)
    labs = " | ".join(["id,day,what,x", *rows])
    assert gather("--per id --when day --within 3", labs=labs) is None
    assert '--names "what" --values "x"' in gather.said
    assert gather(["--per", "id", "--when", "day", "--names", ""], labs=labs).startswith("id,what_last,x_last")


@pytest.mark.parametrize(
    ("options", "visits", "expected"),
    [
        (
            "--when hour --within 1d --time days",
            "id,hour,days,died | 1,0,1,1 | 2,0,3.5,1 | 3,0,,0",
            "id,days,died | 2,2.5,1 | 3,,0",
        ),
        (
            "--when age --within 1 --time age_at_end",  # on the clock of the records
            "id,age,age_at_end,died | 1,50,50.5,1 | 2,60.1,65,1",
            "id,age_at_end,died | 2,3.9,1",
        ),
        (
            "--when age --within 1 --time followed",
            "id,age,followed,died | 1,50,0.5,1 | 2,60,5,1",
            "id,followed,died | 2,4,1",
        ),
        (
            "--when seen --within 1wk --time died_on,last_seen",
            "id,seen,died_on,last_seen,left,died | 1,2024-01-01,2024-01-08,,,1 | "
            "2,2024-01-01,2024-01-20,2024-01-02,2024-01-03,1 | 3,2024-01-01,,2024-02-01,2024-01-15,0",
            "id,left,follow_up_days,died | 2,2024-01-03,12,1 | 3,,24,0",
        ),
        (
            "--when day --within 2",  # the outcome turns in the row of the event
            "id,day,died | 1,0,0 | 1,2,1 | 2,0,0 | 2,5,1 | 2,9,0 | 3,0,0 | 3,8,0 | 4,0,0 | 4,1,0",
            "id,follow_up_day,died | 2,3,1 | 3,6,0",
        ),
        (
            "--when start --within 2 --time stop",
            "id,start,stop,died | 1,0,1,0 | 1,1,2,1 | 2,0,4,0 | 2,4,7,1 | 2,7,9,0 | 3,0,6,0",
            "id,stop,died | 2,5,1 | 3,4,0",
        ),
        (
            "--when day --within 2",  # written only in the last row
            "id,day,died | 1,0, | 1,2,1 | 2,0, | 2,5,1 | 3,0, | 3,8,0",
            "id,died | 2,1 | 3,0",
        ),
    ],
)
def test_cases_that_ended_are_left_out_and_follow_up_starts_at_the_windows_end(gather, options, visits, expected):
    assert gather(f"--per id --target died {options}", visits=visits) == expected
    assert "that ended within the window" in gather.said


def test_a_value_written_once_after_the_window_is_not_carried(gather):
    labs = "id,day,sex,crp,lactate | 1,0,f,5, | 1,9,,6,4.5 | 2,0,m,7,1.5 | 2,9,,8,"
    assert gather("--per id --when day --within 1", labs=labs) == "id,sex,crp_last,lactate | 1,f,5, | 2,m,7,1.5"
    assert "lactate is blank for 1 case" in gather.said


def test_a_date_counts_only_if_its_whole_day_is_in_the_window(gather):
    stays, codes = "id,admitted | 1,2024-01-01 09:00", "id,noted,code | 1,2024-01-01,early | 1,2024-01-02,late"
    options = "--per id --when noted --from admitted --within 24h --events code"
    assert gather(options, stays=stays, codes=codes).endswith(",early")


REDCAP = """
record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,age,lab_date,crp,stay,died
1,baseline_arm_1,,,61,,,,
1,baseline_arm_1,labs,1,,2024-01-01,5,,
1,baseline_arm_1,labs,2,,2024-01-02,8,,
1,discharge_arm_1,,,,,,9,1
2,baseline_arm_1,,,72,,,,
2,baseline_arm_1,labs,1,,2024-02-01,3,,
2,week_1_arm_1,labs,1,,2024-02-08,90,,
2,discharge_arm_1,,,,,,12,0
"""


@pytest.mark.parametrize("window", ["--when redcap_event_name", "--when lab_date --within 2d"])
def test_redcap_events_and_repeating_forms(gather, window):
    options = f"--per record_id --target died {window}"
    assert gather(options, export=REDCAP) == "record_id,age,crp_last,stay,died | 1,61,8,,1 | 2,72,3,,0"


def test_a_window_may_end_at_a_later_visit(gather):
    options = "--per record_id --target died --when redcap_event_name --within week_1_arm_1"
    assert gather(options, export=REDCAP).endswith("1,61,8,,1 | 2,72,90,,0")


def test_rows_that_share_out_one_cases_columns_are_merged(gather):
    export = "id,redcap_event_name,age,died | 1,a,61, | 1,b,,1 | 2,a,72, | 2,b,,0"
    assert gather("--per id", export=export) == "id,age,died | 1,61,1 | 2,72,0"


def test_an_identifier_written_once_is_filled_down_but_a_slip_is_not(gather):
    options = "--per id --when day --within 5"
    assert gather(options, labs="id,day,x | A,0,1 | ,1,2 | B,0,3 | ,1,4") == "id,x_last | A,2 | B,4"
    assert gather(options, labs="id,day,x | A,0,1 | A,1,2 | ,2,9 | ,3,9 | B,0,3") == "id,x_last | A,2 | B,3"


def test_sheets_and_database_tables(gather):
    frames = {
        "patients": pd.DataFrame({"id": [1, 2], "age": [60, 70]}),
        "labs": pd.DataFrame(
            {"id": [1, 1], "at": [datetime.datetime(2024, 1, 1, hour) for hour in (8, 9)], "x": [1, 2]}
        ),
    }
    with pd.ExcelWriter("book.xlsx") as book, closing(sqlite3.connect("clinic.db")) as database:
        for name, frame in frames.items():
            frame.to_excel(book, sheet_name=name, index=False)
            frame.to_sql(name, database, index=False)
    for source in "book.xlsx --sheet patients --sheet labs", "clinic.db --table patients --table labs":
        assert gather(f"{source} --per id --when at --within 1h") == "id,age,x_last | 1,60,2 | 2,70,"


def test_a_recipe_gives_later_records_the_same_columns(gather):
    patients = "id,days,died | 1,9,0 | 2,9,1 | 3,9,0 | 4,9,1"
    first = gather(f"{BY_NAME} --take last,count --target died --time days --save-recipe r.json", p=patients, labs=LONG)
    assert gather("--recipe r.json", p=patients, labs=LONG) == first
    later = "id,day,test,result,unit | 8,0,crp,9,mg/L | 8,0,urea,4,mmol/L"
    assert gather("--recipe r.json", labs=later) == (
        "id,CRP_last,CRP_count,Na_last,Na_count,culture_last,culture_count | 8,9 mg/L,1,,0,,0"
    )
    assert "urea" in gather.said
    assert gather("--recipe r.json", labs=later.replace("mg/L", "mg/dL")) is None
    assert "mg/dL here, and in mg/L in the recipe" in gather.said


def test_a_recipe_keeps_a_measures_name_for_a_case_with_one_record(gather):
    gather(f"{SIMPLEST} --save-recipe r.json", labs=LABS)
    later = "patient,sex,drawn,crp,died | c,f,2025-01-01 10:00,4,"
    assert gather("--recipe r.json", labs=later) == "patient,sex,crp_first,crp_max,died | c,f,4,4,"
    assert gather("--recipe r.json", labs=later.replace("crp", "esr")) is None and "needs 'crp'" in gather.said


@pytest.mark.parametrize(
    "change", [{"format": 2}, {"per": "patient"}, {"columns": {"crp": ["median"]}}, {"reading": {"x": 1}}, {"y": []}]
)
def test_a_damaged_recipe_is_refused(gather, change):
    gather(f"{SIMPLEST} --save-recipe r.json", labs=LABS)
    Path("r.json").write_text(json.dumps(json.loads(Path("r.json").read_text()) | change))
    assert gather("--recipe r.json", labs=LABS) is None and "is not a recipe" in gather.said


@pytest.mark.parametrize(
    ("options", "labs", "message"),
    [
        ("--when drawn", LABS, "as in --per patient"),
        ("--per patent --when drawn", LABS, "Did you mean 'patient'?"),
        ("--per patient,stay --when drawn", LABS, "--per names 'stay', which no table has"),
        ("--per patient --when drawn --events drawn", LABS, "named in two options"),
        ("--per patient --when drown", LABS, "Did you mean 'drawn'?"),
        ("--per patient", LABS, "nothing shows which came after the window"),
        ("--per patient --within 24h", LABS, "Name its column with --when"),
        ("--per patient --when drawn --within 24", LABS, "needs a unit"),
        ("--per patient --when drawn --within 3m", LABS, "not a length of time"),
        ("--per patient --when drawn --take median", LABS, "Did you mean 'mean'?"),
        ("--per patient --when drawn --from 0", LABS, "Name a column of dates"),
        ("--per patient --when drawn --from crp", LABS, "cannot be compared"),
        ("--per patient --when drawn --within 24h", LABS.replace(" 08:00", ""), "needs times of day"),
        ("--per id --when t --within 24h", "id,t,x | 1,0,1 | 1,1,2", "nothing shows the unit of --when"),
        ("--per id --when t --from x", "id,t,x | 1,0,1 | 1,1,2", "more than one x"),
        ("--per id --when hour --within 2 --time end", "id,hour,end | 1,0,3 | 1,70,3", "nothing shows the unit of end"),
        ("--per id --when day --within 9 --time end", "id,day,end | 1,0,3 | 1,1,3", "every case ended"),
        ("--per id --when v", "id,v,x | 1,a,1 | 1,b,2 | 2,b,1 | 2,a,2", "do not show whether"),
        ("--per id --when day", "id,day,x,x_last | 1,0,1,5 | 1,1,2,5", "two columns would be named 'x_last'"),
        ("--per id --when day", "id,day,x", "no case to gather"),
        (f"{SIMPLEST} -o labs.csv --force", LABS, "which it is made from"),
        (f"{SIMPLEST} --save-recipe labs.csv --force", LABS, "would replace labs.csv"),
        ("--per patient --recipe r.json", LABS, "the recipe settles --per"),
    ],
)
def test_mistakes_are_named(gather, options, labs, message):
    assert gather(options, labs=labs) is None
    assert message in gather.said


def test_a_table_that_matches_no_case_is_refused(gather):
    assert gather("--per id --when day", patients="id,age | 1,60", labs="id,day,x | P1,0,1") is None
    assert "it has 'P1', and they are such as 1" in gather.said
