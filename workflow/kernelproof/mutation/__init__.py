"""Mutation testing: plants one fault at a time in a kernel, to see whether the checks notice.

`baseline` runs the unmutated suites and notes what each case reaches, `pick` draws the sample, `batch` puts
mutants before their cases, and `report` writes the score.
"""
