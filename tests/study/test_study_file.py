"""Study files as people save them, and their limits."""

import pytest
from mg_study import InputError
from mg_study.study_file import read_study
from support import write_study

JACOBI = '[[sweep]]\ndriver = "jacobi"\n'
REFUSALS = {
    "put # before it": "Our study\n" + JACOBI,
    "decimal point": "timeout_s = 1,5\n",
    "no-break": "repeats\u00a0= 1\n",
    "straight quotes": "name = “ours”\n",
    "lower case": "trace = False\n",
    "write /": 'cluster = "sites\\ours.toml"\n',
    "did you mean 'launcher'": "launch.lancher = 'srun'\n",
    "did you mean 'pattern'": JACOBI + "answer.patern = '(.)'\n",
    "finite number": "timeout_s = 1" + "0" * 400,
    "nested over 64": "a = " + "[" * 5000,
    "nested over 64 deep": "a." * 100_000 + "a = 1",
    "16 MiB": "#" * (17 << 20),
    "over 1000000 runs": f"repeats = 10000\n{JACOBI}nodes = {list(range(1, 102))}",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read_study(write_study(tmp_path, REFUSALS[cause]), tmp_path)


def test_sweeps_in_another_letter_case_join_the_others(tmp_path):
    study = write_study(tmp_path, JACOBI + "threads = 1\n" + JACOBI.title() + "threads = 2\n")
    assert [point.setting.threads for point in read_study(study, tmp_path).points] == [1, 2]
