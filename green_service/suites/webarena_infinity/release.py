"""Names the commit of WebArena-Infinity that is played, with the hash of each application."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Pinned:
    """What is known of one application at the pinned commit."""

    sha256: str
    """See `Application.sha256`."""
    day: str
    """The date that its pages are given: one on which its data and its tasks make sense."""
    is_published: bool = True
    """Whether its real tasks are among the 1,260 of the published scores."""
    other_days: Mapping[str, str] = field(default_factory=dict)
    """The dates of the tasks, by id, that take another day for today."""


@dataclass(frozen=True)
class Release:
    """One commit of a repository on GitHub, and its applications by name."""

    repository: str
    commit: str
    applications: Mapping[str, Pinned]


RELEASE = Release(
    repository="web-arena-x/webarena-infinity",
    commit="1ca77813bf8d8e4011aa3fb1f740f70d78bd522d",
    applications={
        "elation-clinical-records": Pinned(
            "ff5bf6ad3f458bd6018f85500f56e4fbbb05458b29d50729e78df180639ccaae",
            day="2026-03-08",
        ),
        "elation-patient-communication": Pinned(
            "6d3e2399b4892137d4d3aa4816c32649c5c0818ee5898493d9143e5b9e967fea",
            day="2026-03-02",
            is_published=False,
        ),
        "elation-prescriptions": Pinned(
            "b6c842294ccdc1ab9955c6b172edc2fd067afdfbeabdea1121327d706436d55f",
            day="2026-03-02",
        ),
        "figma-slides": Pinned(
            "d0643c87a12bd0c8d38353517694f8e8f8007b71855f895b6aa9c537cd7d7b5c",
            day="2026-03-07",
            is_published=False,
        ),
        "figma-text-and-typography": Pinned(
            "5075292416e203745d4c2767e141271f65778ec303a4d38f4ef4b5d0f7a7a929",
            day="2026-03-07",
            is_published=False,
        ),
        "gitlab-plan-and-track": Pinned(
            "61552cb78788e53fb9e8aedd9e1ee37dc7cbf3eff73aacbdb7548b8444df652e",
            day="2026-03-02",
        ),
        "gmail": Pinned(
            "3f2feb0dd911bdd2ffd94e9612b12921a9400da4494a5160f9ff0514be4971d7",
            day="2026-02-24",
        ),
        "gmail-accounts-and-contacts": Pinned(
            "372c695b43d56b919518ee17ef2731deb67a879c09c63fafe09e372f713339e7",
            day="2026-03-07",
        ),
        "handshake-career-exploration": Pinned(
            "d6ed83c24b63ed0cd5df3bc984ac67393520377906267d898c2452b7959fbd8a",
            day="2026-03-07",
        ),
        "linear-account-settings": Pinned(
            "86bc1677c0026b78b340f0f6ef609670cae878aa03c39e9d86324df0e1c07326",
            day="2026-03-06",
        ),
        "paypal-my-wallet": Pinned(
            "0faa5e35ebf151d71f3afc744d6fcd6536e815ff02466a95fa59209d32b1afd1",
            day="2026-03-07",
        ),
        "superhuman-general": Pinned(
            "232839875d296f99d399e51f58c75245d1a09fd0fd8407243bc2f953154645a6",
            day="2026-03-07",
            other_days={"task_h42": "2026-03-08"},
        ),
        "xero-invoicing": Pinned(
            "26ac3dd80ebe2241195814c561b386cd8b22a1cce8d70af4dd5770779c474ce2",
            day="2026-03-06",
        ),
    },
)
