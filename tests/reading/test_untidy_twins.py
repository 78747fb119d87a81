"""A random table, saved in a random untidy form, reads back equal."""

from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import analysed, as_csv, as_ods, as_xls, as_xlsx, read

NAMES = ["温度", "压力", "含水率", "pH", "flow rate", "Cu", "x1", "GDP（亿元）", "a, b"]
LEVELS = [["东部", "西部", "中部"], ["-", "+", "++"], ["None", "low", "high"], ["无", "有"]]
UNITS = ["°C", "mg/L", "(kPa)", "万元", "%"]
GAPS = ["", "NA", "N/A", "#N/A", "-", "/"]
TITLES = [[], [["表3 试验结果"]], [["Results, 2023"], []], [["各地区主要指标"], ["单位：万元"]], [[], []]]
FEET = [[], [["注：数据经过整理。"]], [[], ["Source: own survey"]]]
FULL_WIDTH = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
SPELLINGS = [
    lambda value: value,
    " {} ".format,
    "{:,.2f}".format,
    "{:.8E}".format,
    "¥{:.2f}".format,
    lambda value: f"{round(value * 100)}%",
    lambda value: str(value).replace("-", "−"),
    lambda value: str(value).translate(FULL_WIDTH),
    lambda value: f"{value:.2f}".replace(".", ","),
    lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")),
]
TEXT_FILES = st.builds(
    partial,
    st.just(as_csv),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16"]),
    lineterminator=st.sampled_from(["\n", "\r\n"]),
)


@st.composite
def tables(draw):
    """A column of labels among columns of numbers, with None for a gap."""
    height = draw(st.integers(8, 40))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    random = draw(st.randoms(use_true_random=True))
    columns = []
    # A row of little but gaps could as well be a heading, so each has one at most.
    gaps = draw(st.dictionaries(st.integers(0, height - 1), st.sampled_from(names), max_size=4))
    for name in names:
        reach = draw(st.sampled_from([100, 10_000, 10_000_000]))
        cells = [number / 100 for number in random.sample(range(-reach, 3 * reach), height)]
        columns.append([name, *(None if gaps.get(row) == name else cell for row, cell in enumerate(cells))])
    levels = draw(st.sampled_from(LEVELS))
    labels = random.sample(levels * height, height - len(levels)) + levels
    columns.insert(draw(st.integers(0, len(names) - 1)), ["类别", *labels])
    return [list(row) for row in zip(*columns, strict=True)]


@st.composite
def untidy(draw, table):
    header, *rows = table
    spell, gap = draw(st.sampled_from(SPELLINGS)), draw(st.sampled_from(GAPS))
    if draw(st.booleans()):
        sums = [
            "合计" if name == "类别" else round(sum(filter(None, cells)), 2)
            for name, *cells in zip(*table, strict=True)
        ]
        rows.append(sums)
    rows = [[gap if c is None else c if isinstance(c, str) else spell(c) for c in row] for row in rows]
    if draw(st.booleans()):
        rows.insert(draw(st.integers(1, len(rows) - 1)), [])
    if draw(st.booleans()):
        rows.insert(0, ["" if name == "类别" else draw(st.sampled_from(UNITS)) for name in header])
    margin = [""] * draw(st.integers(0, 2))
    rows = [*draw(st.sampled_from(TITLES)), header, *rows, *draw(st.sampled_from(FEET))]
    save = draw(TEXT_FILES | st.sampled_from([as_xlsx, as_xls, as_ods]))
    return save([[*margin, *row] for row in rows])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.data())
def test_an_untidy_file_reads_as_its_clean_twin(data):
    table = data.draw(tables())
    assert analysed(read(data.draw(untidy(table)))) == table
