"""What Oracle 19c refuses, or reads otherwise, and H2 and the PL/SQL grammar both let through."""

import re

import sqlglot
from sqlglot import exp

RESERVED = """
    access add all alter and any as asc audit between by char check cluster column comment compress
    connect create current date decimal default delete desc distinct drop else exclusive exists file
    float for from grant group having identified immediate in increment index initial insert integer
    intersect into is level like lock long maxextents minus mlslabel mode modify noaudit nocompress
    not nowait null number of offline on online option or order pctfree prior public raw rename
    resource revoke row rowid rownum rows select session set share size smallint start successful
    synonym sysdate table then to trigger uid union unique update user validate values varchar
    varchar2 view whenever where with
""".split()  # noqa: SIM905
# A function that is not listed must be looked up in Oracle's manual, and then added. These are
# SQLGlot's names: GROUP_CONCAT is LISTAGG.
FUNCTIONS = """
    ABS AND OR CASE IF CAST CEIL CHR COALESCE COUNT EXISTS EXP FLOOR GREATEST LAG LEAD LEAST LN
    LOWER MAX MIN NULLIF PREDICTION_PROBABILITY DENSE_RANK REGEXP_LIKE ROUND ROW_NUMBER SIGN SQRT
    REGEXP_REPLACE SUM DATE_STR_TO_DATE STR_TO_TIME ADD_MONTHS ASIN AVG COS SIN DUMP TO_CHAR TRUNC
    DATE_TRUNC STR_TO_DATE TIME_TO_STR WEEK_START POWER DECODE_CASE SYS_CONTEXT TRIM
    RANK CURRENT_TIMESTAMP GROUP_CONCAT ORA_HASH
""".split()  # noqa: SIM905
CONDITIONS = exp.Predicate | exp.Connector | exp.Not


def broken(sql):
    """The rules that a statement breaks."""
    tree = sqlglot.parse_one(sql, read="oracle")
    words = [token.text.upper() for token in sqlglot.tokenize(sql, read="oracle")]
    found = {fault for node in tree.walk() for fault in _faults(node)}
    if len(list(tree.find_all(exp.With))) > 1:
        found.add("nested WITH")
    foreign = {"LIMIT", "FILTER", "MATERIALIZED", "::", "BIGINT", "REAL", "DOUBLE PRECISION"}
    return found | (foreign & set(words))


def broken_in_plsql(block):
    """The rules that a procedure or a block breaks outside its SQL statements, or by its locks."""
    code = re.sub(r"'(?:[^']|'')*'|--.*", "''", block)
    statements = r"\b(?:SELECT|INSERT|DELETE)\b.*?(?:;|\)\s*LOOP\b)"
    found = {
        # PLS-00103.
        "CAST with a length outside SQL": re.search(
            r"\bAS \w+\(\d", re.sub(statements, "", code, flags=re.DOTALL)
        ),
        "lock with no timeout": re.search(r"LOCK TABLE [^;]* MODE;", code),
        # A VARCHAR2 is not padded, and so never equals a longer CHAR column.
        "text argument that is no CHAR": re.search(r"scoresql_arg_\w+ (CONSTANT )?VARCHAR2", code),
        # A serializable session would miss the save that it waited for, and add its rows again.
        "lock under any isolation": "LOCK TABLE" in code and "READ COMMITTED;" not in code,
        # ORA-01453.
        "SET TRANSACTION after other work": "SET TRANSACTION" in code
        and not re.search(r"COMMIT;[\s']+SET TRANSACTION", code),
        # ORA-06598, and names that mean another table for each caller.
        "caller's rights": "AUTHID CURRENT_USER" in code,
    }
    return {rule for rule, is_broken in found.items() if is_broken}


def broken_in_install(text):
    """The rules that all scripts of an export break together, with its instructions."""
    made = re.findall(
        r"(?:CREATE (?:OR REPLACE PROCEDURE|(?:GLOBAL TEMPORARY )?TABLE) |job_name => ')([\w.]+)",
        text,
    )
    names = [name.split(".")[-1] for name in made]
    owners = re.findall(r"CURRENT_SCHEMA = (\w+)", text)
    found = {
        # ORA-00955.
        "two objects with one name": len(set(names)) < len(names),
        "notices that nobody sees": "DBMS_OUTPUT" in text and "SET SERVEROUTPUT ON" not in text,
        "no one account owns it": len(set(owners)) != 1 or f"CREATE USER {owners[0]} " not in text,
        "job without CREATE JOB": "CREATE_JOB" in text and "GRANT CREATE JOB" not in text,
        # ORA-01749.
        "grant to the table's owner": re.search(r"GRANT [^;]* ON (\w+)\.\w+ TO \1;", text),
    }
    return {rule for rule, is_broken in found.items() if is_broken}


def _faults(node):
    if isinstance(node, exp.Boolean):
        yield "boolean literal"
    if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
        yield "IS DISTINCT FROM"
    if isinstance(node, exp.Literal) and node.is_string and not node.this:
        # As the replacement in REGEXP_REPLACE, NULL is what is meant.
        yield from [] if isinstance(node.parent, exp.RegexpReplace) else ["empty text"]
    if isinstance(node, exp.Identifier) and not node.quoted and node.name.lower() in RESERVED:
        is_counter = node.name == "LEVEL" and node.find_ancestor(exp.Select).args.get("connect")
        yield from [] if is_counter or node.name == "ROWID" else ["reserved word"]
    if isinstance(node, exp.Join) and node.side and node.args["on"].find(exp.Is) and _equates(node):
        yield "outer join on equal or both NULL"
    if isinstance(node, exp.Join) and node.side and not _is_read_once(node):
        yield "outer join with no equality, to rows that are not stored"
    if isinstance(node, exp.Alias) and isinstance(node.this, exp.Null) and _feeds_union(node):
        yield "untyped NULL that reaches a UNION through a step"
    if isinstance(node, exp.Exists) and node.find(exp.With):
        yield "steps inside EXISTS"
    if isinstance(node, exp.Cast) and node.to.is_type("varchar") and _is_binary(node.this):
        yield "binary number cast to text"
    if isinstance(node, exp.Sign) and node.parent.key in ("eq", "neq"):
        yield "SIGN is never 0 for a binary number"
    if isinstance(node, exp.Round | exp.Trunc) and node.args.get("decimals"):
        yield "ROUND to decimals turns a binary number into a NUMBER"
    if isinstance(node, exp.Window) and node.alias:
        yield "named window"
    if isinstance(node, exp.In) and len(node.expressions) > 1000:
        yield "long IN list"
    if isinstance(node, exp.Func):
        name = node.name.upper() if isinstance(node, exp.Anonymous) else node.sql_name()
        yield from [] if name in FUNCTIONS else [f"function {name}"]
    if isinstance(node, CONDITIONS) and _is_value(node):
        yield "condition as a value"
    if isinstance(node, exp.Select):
        yield from _select_faults(node)


def _feeds_union(column):
    """There it is a text, and ORA-01790 follows beside a number."""
    step, last = column.parent.parent, column.root()
    last = last.expression if isinstance(last, exp.Insert) else last
    return isinstance(step, exp.CTE) and isinstance(last, exp.Union)


def _equates(join):
    """That becomes a lateral view under nested loops, which may recompute the inner step."""
    return any(choice.find(exp.EQ) and choice.find(exp.Is) for choice in join.find_all(exp.Or))


def _is_read_once(join):
    first = join.parent.args["from_"].this
    query = first.this if isinstance(first, exp.Subquery) else None
    is_one_row = query and not query.args.get("group") and query.selects[0].find(exp.AggFunc)
    return _is_hashed(join) or _is_stored(join) or (is_one_row and not query.find(exp.Window))


def _is_hashed(join):
    """Has it an equality between its two sides?"""
    on = join.args["on"]
    tests = on.flatten() if isinstance(on, exp.And) else [on]
    return any(
        isinstance(test, exp.EQ) and test.left.find(exp.Column) and test.right.find(exp.Column)
        for test in tests
    )


def _is_stored(join):
    steps = {step.alias: step.this for step in join.root().find_all(exp.CTE)}
    step = steps.get(join.this.name) if isinstance(join.this, exp.Table) else None
    return bool(step and (hint := step.args.get("hint")) and "MATERIALIZE" in hint.sql("oracle"))


def _is_binary(value):
    """Its text has an exponent: 2 reads 2.0E+000."""
    value = value.this if isinstance(value, exp.Nullif) else value
    return isinstance(value, exp.Cast) and value.to.is_type("double", "float")


def _is_value(node):
    place = node.parent
    is_test = isinstance(place, exp.If | exp.Join) and node.arg_key in ("this", "on")
    if isinstance(place, exp.Paren):
        return _is_value(place)
    return not is_test and not isinstance(
        place, exp.Where | exp.Having | exp.Connector | exp.Not | exp.Connect
    )


def _select_faults(select):
    if not select.args.get("from_"):
        yield "no FROM"
    if len(select.expressions) > 1 and any(isinstance(e, exp.Star) for e in select.expressions):
        yield "bare * beside columns"
    if not (group := select.args.get("group")):
        return
    aliases = {e.alias for e in select.expressions if e.alias}
    aliases -= {column.name for e in select.expressions for column in e.find_all(exp.Column)}
    if any(key.is_int or key.name in aliases for key in group.expressions):
        yield "GROUP BY an alias or a position"
    # ORA-00937 and ORA-22818.
    if any(key.find(exp.Subquery) for key in group.expressions):
        yield "subquery in GROUP BY"
