"""The released spelling of `python -m green_service.suites.assistantbench`."""

from runpy import run_module

if __name__ == "__main__":
    run_module("green_service.suites.assistantbench", run_name="__main__")
