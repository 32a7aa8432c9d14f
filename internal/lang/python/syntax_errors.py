"""Prints the line and the message of the syntax error in the source on standard input, if it has one."""

import sys

try:
    compile(sys.stdin.buffer.read(), "<edit>", "exec", dont_inherit=True)
except (SyntaxError, ValueError) as error:
    print(getattr(error, "lineno", None) or 1, getattr(error, "msg", error))
