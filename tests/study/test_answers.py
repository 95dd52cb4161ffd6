"""Answers and figures, as foreign programs print them."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from study.common.numerals import read_number
from study.common.runs import Run
from study.common.setting import Setting
from study.results.answers import agree
from study.results.reading import read_results
from support import mg_study, write_study


def answers_agree(first, second, tolerance):
    return agree(*(Run(Path(), {}, Setting("w"), answer=text) for text in (first, second)), tolerance)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.15D+01", "1.5"),
        (" -.15d1 ", "-1.5"),
        ("1.5Q+0300", "1.5e300"),
        ("0.15-101", "1.5e-102"),
        ("+15.", "15"),
        ("0x1.8p+1", "3"),
        ("\N{MINUS SIGN}2", "-2"),
        ("1,5", "1.5"),
        ("0,125", "0.125"),
        ("1,5e-3", "0.0015"),
        ("1.234,5", "1234.5"),
        ("1,234.5", "1234.5"),
        ("1,234,567", "1234567"),
        ("1'234", "1234"),
        *((text, None) for text in ("1,250", "nan", "inf", "1.5.2", "3-100", "", "0xp1")),
    ],
)
def test_a_number_is_read_in_the_ways_that_programs_print_it(text, value):
    assert read_number(text) == (value and Decimal(value))


@pytest.mark.parametrize(
    ("first", "second", "tolerance", "expected"),
    [
        ("0.15D+01", "1.5", 0, True),
        ("0.1500000001D+01", "0.1500000002D+01", 0, False),
        ("0.1500000001-101", "0.1500000002-101", 1e-6, True),
        ("0.15-101", "0.15-102", 1e-6, False),
        ("( 1.0000001D0, -2.0D0)", "(1.0D0,   -2.0000001D0)", 1e-6, True),
        ("1.0 2.0", "1.0 2.1", 1e-6, False),
        ("1.0 2.0", "1.0", 1e-6, False),
        ("1.5000001 eV", "1.5 eV", 1e-6, True),
        ("1.5 eV", "1.5 Ha", 1e-6, False),
        ("9f100000001a", "9f100000002a", 1e-6, False),
        ("PASSED", "PASSED", 0, True),
        ("-NaN", "-NaN", 1e-6, False),
        ("******", "******", 0, False),
    ],
)
def test_answers_are_compared_number_by_number(first, second, tolerance, expected):
    assert answers_agree(first, second, tolerance) == expected


def test_a_fortran_programs_answers_agree_to_the_tolerance(tmp_path):
    text = "repeats = 1\nwarmup = 0\nlaunch.launcher = 'none'\n"
    text += "[[sweep]]\ncommand = ['echo', 'energy', '{variant}']\n"
    text += "variant = ['0.1500000001D+01', '0.1500000002D+01', '0.16D+01']\n"
    study = write_study(tmp_path, text + "answer = { pattern = 'energy (.*)', tolerance = 1e-6 }")
    assert mg_study("run", study, "--out", tmp_path / "out").returncode == 0
    assert [result.disagrees for result in read_results(tmp_path / "out").workloads[0].results] == [
        False,
        False,
        True,
    ]


def test_linpacks_layouts_agree_and_weak_scaling_keeps_each_ranks_memory(tmp_path):
    study = write_study(
        tmp_path,
        """
        repeats = 1
        warmup = 0
        [[sweep]]
        driver = "linpack"
        size = 100
        scaling = "weak"
        per = "rank"
        ranks_per_node = 2
        threads = 1
        variant = { flat = ["--grid", "1x2"], tall = ["--grid", "2x1", "--block", "9"] }
        """,
    )
    assert mg_study("run", study, "--out", tmp_path / "out").returncode == 0
    flat, tall = (
        Run(path, json.loads(path.read_text()), Setting("linpack", "cpu", 1, 2, 1, "", (141,), ()))
        for path in (tmp_path / "out").rglob("record.json")
    )
    assert flat.config["size"] == 141
    assert agree(flat, tall, 0)
    tall.record["results"]["runs"][0]["x_norm"] *= 1.001
    assert not agree(flat, tall, 0)
