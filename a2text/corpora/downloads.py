"""A public file: found under ``A2TEXT_DATA``, or else in the user's cache."""

import os
from dataclasses import dataclass
from pathlib import Path

from a2text.exceptions import InputError, describe_status


def _in_data_folder(path: str) -> Path | None:
    root = os.environ.get("A2TEXT_DATA")
    return Path(root) / path if root and (Path(root) / path).is_file() else None


@dataclass(frozen=True)
class File:
    """A place under the data folder, and where to download it from."""

    path: str
    url: str
    sha256: str

    def fetch(self) -> str:
        if found := _in_data_folder(self.path):
            return str(found)
        import pooch  # Only needed for a download.

        cached = pooch.os_cache("a2text") / self.path
        try:
            downloader = pooch.HTTPDownloader(timeout=30)
            return pooch.retrieve(
                self.url, f"sha256:{self.sha256}", cached.name, cached.parent, downloader=downloader
            )
        except (OSError, ValueError) as error:
            reason = (
                "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
            )
            if (response := getattr(error, "response", None)) is not None:
                reason = describe_status(response.status_code)
            raise InputError(
                f"Could not download {self.url} ({reason}). Save it as {self.path} in a folder, "
                "and set A2TEXT_DATA to that folder."
            ) from None


@dataclass(frozen=True)
class HandFetched:
    """A file with no confirmed address, under any of several names. Users fetch it themselves."""

    paths: tuple[str, ...]
    origin: str

    def fetch(self) -> str:
        if found := next(filter(None, map(_in_data_folder, self.paths)), None):
            return str(found)
        raise InputError(
            f"This corpus has no confirmed download address. Get {self.origin}. Save it as "
            f"{self.paths[0]} in a folder, and set A2TEXT_DATA to that folder."
        )
