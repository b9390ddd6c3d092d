"""Seconds to export and check each format, and the largest difference that the check finds.

python -m tests.benchmarks.exports
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from layerloom.data.encoding import ArrayInputs, Classes, Encoder, TableInputs, TextInputs
from layerloom.export.formats import FORMATS
from layerloom.export.saving import export
from layerloom.network.templates import TEMPLATES
from tests.export.models import COLUMNS, SPECIES, TABLE, run_of

ALPHABET = "".join(map(chr, range(32, 97)))
WIDE = tuple(COLUMNS[n % 5].changed(name=f"column {n}") for n in range(2000))
CASES = {
    "mlp, 5 columns": ("mlp", TABLE),
    "mlp, 2,000 columns": ("mlp", TableInputs(columns=WIDE)),
    "cnn, 28 x 28": ("cnn", ArrayInputs(shape=(28, 28, 1))),
    "cnn, 224 x 224": ("cnn", ArrayInputs(shape=(224, 224, 3))),
    "resnet, 32 x 32": ("resnet", ArrayInputs(shape=(32, 32, 3))),
    "gpt, context 64": ("gpt", TextInputs(alphabet=ALPHABET, context=64)),
}


def main():
    print(f"{'':20}", *(f"{kind:>22}" for kind in FORMATS))
    for title, (template, inputs) in CASES.items():
        target = Classes(column="next", names=tuple(ALPHABET)) if template == "gpt" else SPECIES
        encoder = Encoder(inputs=inputs, target=target)
        run, cells = run_of(TEMPLATES[template].network(encoder.signature, 1000), encoder), []
        run.model.outputs(run.probes)  # Compiling kernels is no part of exporting.
        for kind, form in FORMATS.items():
            with TemporaryDirectory() as folder:
                started = perf_counter()
                found = export(run, Path(folder) / f"model{form.suffix}", kind).agreement
                check = f" ({found.largest_difference:.0e})" if found else ""
                cells.append(f"{perf_counter() - started:.2f} s{check}".rjust(22))
        print(f"{title:20}", *cells, flush=True)


if __name__ == "__main__":
    main()
