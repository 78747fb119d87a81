import numpy as np
import pandas as pd
import pytest
from bundles import make, predictions, python, record
from studies import FIXED, classed, mixed

import krr_tool


def test_a_dataframe_gives_what_its_file_gives(tmp_path, capsys):
    table = mixed(60).set_axis(range(100, 160))
    table.to_excel(tmp_path / "data.xlsx", index=False)
    run = krr_tool.run(table, out=tmp_path, figures="none", word=False, **FIXED)
    assert run.metrics == record(run.path)["metrics"]
    assert capsys.readouterr().out == ""
    pd.testing.assert_frame_equal(
        predictions(run.path), predictions(make(tmp_path / "data.xlsx", tmp_path, **FIXED))
    )


def test_predict_keeps_the_index_and_leaves_its_argument_alone(bundle):
    table = mixed(80).iloc[[9, 3]]
    found = krr_tool.load_model(bundle).predict(table)
    pd.testing.assert_frame_equal(table, mixed(80).iloc[[9, 3]])
    pd.testing.assert_frame_equal(found[table.columns], table)
    np.testing.assert_allclose(found.predicted, predictions(bundle).predicted[[9, 3]])


def test_pandas_own_types_are_read_as_plain_ones(tmp_path):
    plain = classed(80).assign(d=lambda table: table.d > 2)
    typed = plain.convert_dtypes().astype({"y": "category"})
    bundle = make(typed, tmp_path, **FIXED)
    pd.testing.assert_frame_equal(predictions(bundle), predictions(make(plain, tmp_path, **FIXED)))
    np.testing.assert_allclose(krr_tool.load_model(bundle).predict(typed).score, predictions(bundle).score)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (0.5, 1.5), ("007", "008"), ("否", "是")])
def test_a_predicted_class_can_equal_the_callers_target(tmp_path, labels):
    table = classed(80, noise=0.1)
    table["y"] = table.y.map(dict(zip(["c0", "c1"], labels, strict=True)))
    found = krr_tool.load_model(make(table, tmp_path, target="y", **FIXED)).predict(table)
    assert (found.predicted == table.y).mean() > 0.8


def test_a_category_of_numbers_is_categorical(tmp_path):
    table = mixed(60).assign(d=pd.Categorical([1, 2, 3] * 20))
    assert record(make(table, tmp_path, **FIXED))["columns"][3]["role"] == "categorical"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bundle: krr_tool.run([1, 2]), "DataFrame"),
        (lambda bundle: krr_tool.run(mixed(30), testsize=0.3), "Did you mean test_size"),
        (lambda bundle: krr_tool.run(mixed(30), explain="no"), "True or False"),
        (lambda bundle: krr_tool.run(pd.DataFrame()), "data.csv"),
        (lambda bundle: krr_tool.load_model(bundle / "absent"), "not a folder"),
        (lambda bundle: krr_tool.load_model(bundle).predict(np.ones((2, 5))), "DataFrame"),
        (lambda bundle: krr_tool.load_model(bundle).predict(mixed(3).drop(columns="soil")), "soil"),
    ],
)
def test_mistakes_raise_the_packages_error(bundle, call, cause):
    with pytest.raises(krr_tool.KrrError, match=cause):
        call(bundle)


def test_a_script_needs_no_main_guard(tmp_path):
    mixed(40).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "mine.py").write_text(
        "import krr_tool\nprint('once')\nkrr_tool.run('data.csv', dpi=50, jobs=2)"
    )
    done = python("mine.py", cwd=tmp_path)
    assert (done.returncode, done.stdout.split()) == (0, [b"once"])
    assert len(list(tmp_path.glob("results/*/pred_vs_true.png"))) == 1
