"""The words by which people mark the parts of a table. Patterns match a whole `label_key`."""

import re

_UNIT = (
    r"(?:[pnμumcdhkg]?(?:m|g|s|l|pa|n|j|w|v|a|hz|mol|wh|ah|ev|ω|ohm|t|b|bar|cal|gy|sv|u|iu|f)"
    r"|°[cf]?|deg ?[cf]?|[ck]|rad|sec|min|h|hrs?|d|yrs?|(?:second|minute|hour|day|week|month|year)s?"
    r"|(?:wt|vol|at|mol)?\.? ?[%‰]|pp[mbt]|r|rpm|psi|atm|mmhg|ha|lbs?|ft|in|oz|mi|mph|mpg|hp|ntu|cfu|a\.u\."
    r"|usd|eur|rmb|cny|yuan|[$€£¥]|units?|pcs|counts?|percent|points?|score"
    r"|[十百千万亿]*(?:平方|立方)?[公千毫厘微纳兆]?[元人吨米克升斤里顷亩个件次户家台辆天日年月岁秒分度瓦帕时]"
    r"|[万亿]?(?:美元|千瓦时|人次)|小时|分钟|摄氏度|无量纲)"
    r"(?:\^?[-−]?[1-4])?"
)
UNIT = rf"(?:10\^?[0-9] ?|1/)?{_UNIT}(?:[/·*. ]\(?(?:100 ?)?{_UNIT}\)?)*"
UNIT_CELL = re.compile(rf"[(\[].*[)\]]|/?{UNIT}|单位|没有单位")
# Meant as a number, but not one that can be used as it stands.
MEASUREMENT = re.compile(rf"[-+]?[0-9][0-9.,]* ?(?:{UNIT}|[万亿]|(?:±|\+/-).*|\*+)")
BOUND = re.compile(r"(?:[<>≤≥~≈约]|[<>]=) ?-?[0-9.].*|[-+−]?(?:inf|infinity|∞)")

NOTE = re.compile(
    r"(?:(?:[备附]?注[释意]?|说明|(?:数据|资料)?来源|单位|制表人?|(?:data )?sources?|notes?) ?[0-9]* ?:|# ).*"
)
# These are never a level of a category...
TOTAL = re.compile(r".{0,8}(?:合 ?计|总 ?计|小 ?计|汇总) ?(?:\(.*\))?:?|(?:sub-? ?|grand )total:?")
# ...but these can be, as in "total or partial" and "good, average or poor".
PLAIN_TOTAL = re.compile(r"(?:totals?|sum|总和|求和|共计) ?(?:\(.*\))?:?")
STATISTIC = re.compile(
    r"(?:平 ?均[值数]?|均值|标准偏?差|标准误|方差|中位数|最[大小]值|变异系数|mean|average|avg|median|overall"
    r"|s\.?d\.?|std\.? ?(?:dev\.?)?|stdev|standard deviation|(?:max|min)(?:imum)?|count) ?(?:\(.*\))?:?"
)

NOTES_SHEET = re.compile(
    r".*(?:说明|备注|注释|封面|目录|字典)|read ?me|notes?|cover|contents|codebook|about|info"
)
REMARKS_NAME = re.compile(r"备 ?注|说明|注释?|(?:remark|note|comment)s?")
DATE_NAME = re.compile(r".*日期|(?:.*[ _])?date")
ID_NAME = re.compile(
    r".*(?:序 ?号|编 ?号|代码|编码|号码|[学工证账单卡]号|样[本品]号|code)|(?:.*[^a-z])?(?:id|no)\.?|id[ _].*"
)
# These could also name a measurement (NO, acid, index), so the values have to agree.
COUNTER_NAME = re.compile(
    r".*id|no|#|index|idx|row|obs|nr\.?|num|number|serial|s/n|sample|行号|样[本品]|unnamed: .*"
)

POSITIVE_LABELS = frozenset(
    {"yes", "y", "true", "t", "positive", "pos", "+", "是", "有", "真", "阳", "阳性", "正", "正类"}
)
