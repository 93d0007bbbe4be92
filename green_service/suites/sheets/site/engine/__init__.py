"""The program that does one job on one workbook, and is the only importer of ironcalc.

It is started once for each job. Its modules import each other by relative names, and nothing else
of ours, which would multiply its start-up time.
"""
