"""Public data sets, fetched on request, checked, and kept in the user's cache folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.progress import Progress, quietly

PATIENCE_SECONDS = 10
FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


@dataclass(frozen=True)
class Download:
    name: str
    title: str
    description: str
    address: str
    sizes: tuple[int, ...]
    checksums: tuple[str, ...]
    """The bytes and the SHA-256 of each of `FILES`."""

    @property
    def folder(self) -> Path:
        return user_cache_path("layerloom", appauthor=False) / "downloads" / self.name

    @property
    def cached(self) -> bool:
        return all((self.folder / name).is_file() for name in FILES)

    def fetch(self, progress: Progress = quietly) -> Path:
        """Get whichever files are absent or damaged, and return the one to open."""
        for number, name in enumerate(FILES):
            if _checksum(self.folder / name) != self.checksums[number]:
                contents = self._receive(number, progress)
                if hashlib.sha256(contents).hexdigest() != self.checksums[number]:
                    raise Refusal(
                        f"{name} arrived damaged: its checksum is not the published one. "
                        "Try again, perhaps on another network."
                    )
                with replacing(self.folder / name) as draft:
                    self.folder.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(contents)
        return self.folder / FILES[0]

    def _receive(self, number: int, progress: Progress) -> bytes:
        from http.client import HTTPException
        from urllib.request import urlopen

        contents, before, total = bytearray(), sum(self.sizes[:number]), sum(self.sizes)
        progress(before / total, f"Downloading {self.title}")
        try:
            with urlopen(self.address + FILES[number], timeout=PATIENCE_SECONDS) as reply:
                # A reply that is too long fails its checksum, so the rest need not be read.
                while len(contents) <= self.sizes[number] and (part := reply.read1(1 << 16)):
                    contents += part
                    done = min(total, before + len(contents))
                    progress(done / total, f"{done / 1e6:.1f} of {total / 1e6:.1f} MB")
        except (OSError, HTTPException) as error:
            raise Refusal(
                f"Could not download {self.title}: {getattr(error, 'reason', error)}. "
                f"Check the connection, or put its four files in {self.folder}."
            ) from error
        return bytes(contents)


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


DOWNLOADS = {
    download.name: download
    for download in (
        Download(
            "mnist",
            "MNIST",
            "70,000 handwritten digits, by LeCun, Cortes and Burges",
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            (9_912_422, 28_881, 1_648_877, 4_542),
            (
                "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
                "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
                "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
                "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
            ),
        ),
        Download(
            "fashion-mnist",
            "Fashion-MNIST",
            "70,000 pictures of clothes, by Zalando Research",
            "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
            (26_421_880, 29_515, 4_422_102, 5_148),
            (
                "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
                "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
                "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
                "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
            ),
        ),
    )
}
