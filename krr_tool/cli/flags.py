"""The flags, in the groups that `--help` shows. `option_rules` checks their values."""

from typing import Any

import click

from krr_tool.option_rules import CHOICES

Groups = dict[str, list[click.Option]]


def _value(name: str, metavar: str, description: str, **more: Any) -> click.Option:
    return click.Option([name], metavar=metavar, help=description, **more)


def _choice(name: str, description: str) -> click.Option:
    return _value(f"--{name}", "|".join(CHOICES[name]), description)


def _repeatable(name: str, metavar: str, description: str) -> click.Option:
    return _value(name, metavar, f"{description} Repeatable.", multiple=True)


def _switch(name: str, description: str) -> click.Option:
    """`--no-word` sets `word` to False."""
    keyword = name.removeprefix("--").removeprefix("no-").replace("-", "_")
    return click.Option(
        [name, keyword], is_flag=True, flag_value=not name.startswith("--no-"), default=None, help=description
    )


READING: Groups = {
    "Reading the file": [
        _value("--sheet", "NAME_OR_NUMBER", "Default: the first visible sheet with a table."),
        _value("--header-row", "N", "As a spreadsheet numbers it. Default: found."),
        _value("--encoding", "NAME", "Of a text file, such as gbk. Default: found."),
        _value("--decimal", "CHAR", "A point or a comma. Default: found."),
        _repeatable("--na", "TEXT", "A further mark of a missing value, such as -200."),
    ]
}
COLUMNS: Groups = {
    "Columns": [
        _value("--target", "COL", "What to predict. Default: the last usable column."),
        _repeatable("--feature", "COL", "Use these columns only."),
        _repeatable("--exclude", "COL", "Leave this column out."),
        _repeatable("--categorical", "COL", "Take its numbers as labels."),
        _value("--group", "COL", "Rows of one group never straddle a split."),
        _value("--time", "COL", "Test on the latest rows; folds chain forward."),
        _choice("task", "auto classifies a text or two-valued target."),
        _value("--positive", "LABEL", "The positive class of two."),
    ]
}
ANALYSIS: Groups = {
    "Preprocessing": [
        _choice("missing", "Default: median for krr, drop for ols."),
        _choice("scale", "Of numeric features. Default: zscore."),
        _repeatable("--log", "COL", "Take the natural log of a feature or the target."),
        _switch("--drop-duplicates", "Keep the first of identical rows."),
    ],
    "Model": [
        _choice("model", "Default: krr."),
        _value("--kernel", "NAME", f"One of {', '.join(CHOICES['kernel'])}. Default: rbf."),
        _value("--alpha", "X", "The penalty: a number, a comma list to search, or auto (the default)."),
        _value("--gamma", "X", "As --alpha, or scale. Default: auto if alpha is searched, else scale."),
        _value("--degree", "N", "Of poly (default 3), or of the terms of ols (default 1)."),
        _value("--coef0", "X", "The constant of poly and sigmoid. Default: 1."),
        _switch("--no-intercept", "Textbook KRR, or OLS through the origin."),
        _choice("solver", "auto is exact while that is practical."),
        _value("--centers", "M", "Of the nystrom solver. Default: 2000."),
        _value("--threshold", "X|auto", "For two classes; auto gives the best out-of-fold F1. Default: 0.5."),
        _choice("calibrate", "Add probabilities for two classes."),
    ],
    "Evaluation": [
        _value("--test-size", "X", "The share of rows held out; 0 fits on all. Default: 0.2."),
        _value("--cv", "K|loo", "Folds of the training rows; 0 for none. Default: 5."),
        click.Option(
            ["--nested/--no-nested"],
            default=None,
            help="Repeat the search inside each fold. Default: up to 2,000 training rows.",
        ),
        _value(
            "--search-rows",
            "N",
            "Search on at most N rows a fold; 0 for all. Default: 2000 for an auto grid.",
        ),
        _value("--external", "FILE", "A second table, scored and never fitted."),
        _value("--seed", "N", "Default: 42."),
        _value("--interval", "LEVEL", "Of prediction intervals. Default: 0.9."),
        _switch("--explain", "Add importance, marginal effects and partial dependence."),
    ],
    "Output": [
        _value("--out", "DIR", "The bundle is a new directory inside it. Default: results."),
        _choice("lang", "Of the bundle. Default: zh."),
        _value("--figures", "LIST", "Any of png,svg,pdf, or none. Default: png."),
        _value("--dpi", "N", "Default: 300."),
        _switch("--no-word", "Leave out report.docx."),
        _value("--jobs", "N", "Default: all cores."),
        _value("--scheduler", "ADDRESS", "Run on a Dask cluster."),
        _switch("--quiet", "Print only the bundle's path."),
    ],
}


class GroupedCommand(click.Command):
    def __init__(self, *arguments: Any, groups: Groups, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._groups = groups
        self.params += [option for options in groups.values() for option in options]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self._groups.items():
            with formatter.section(title):
                formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])
