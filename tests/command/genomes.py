"""Made-up genomes, whose genes are known because they were planted."""

import itertools
import random

CODONS = ["".join(bases) for bases in itertools.product("TCAG", repeat=3)]
STANDARD = dict(zip(CODONS, "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG", strict=True))


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGTRYKMBDHV", "TGCAYRMKVHDB"))[::-1]


def noise(rng, count):
    return "".join(rng.choices("ACGT", [3, 2, 2, 3], k=count))


def planted(seed, n_genes, code=STANDARD, signal="AGGAGG"):
    """The bases, and each gene's left end, right end and strand, as GFF3 has them."""
    rng = random.Random(seed)
    sense, stops = ([codon for codon in CODONS if (code[codon] == "*") == is_stop] for is_stop in (False, True))
    weights = [(3 if codon[0] in "AG" else 1) * (2 if codon == "TGA" else rng.uniform(0.2, 2)) for codon in sense]
    bases, genes = noise(rng, 50) + "TTAATTAATTAA", set()
    for _ in range(n_genes):
        lead = noise(rng, rng.randint(40, 120)) + signal + noise(rng, 7)
        gene = "ATG" + "".join(rng.choices(sense, weights, k=rng.randint(100, 400))) + rng.choice(stops)
        strand = rng.choice("+-")
        left = len(bases) + (len(lead) if strand == "+" else 0)
        genes.add((left + 1, left + len(gene), strand))
        bases += lead + gene if strand == "+" else reverse_complement(lead + gene)
    return bases + "TTAATTAATTAA" + noise(rng, 50), genes


def fasta(bases, title="g", width=70):
    return f">{title}\n" + "".join(bases[i : i + width] + "\n" for i in range(0, len(bases), width))


def features(gff):
    rows = (line.split("\t") for line in gff.splitlines() if "\tCDS\t" in line)
    return [
        {"record": row[0], "place": (int(row[3]), int(row[4]), row[6])} | dict(x.split("=") for x in row[8].split(";"))
        for row in rows
    ]


def places(gff):
    return {gene["place"] for gene in features(gff)}


def stops(genes):
    return {(right if strand == "+" else left, strand) for left, right, strand in genes}


def records(text):
    return {entry.split()[0]: "".join(entry.splitlines()[1:]) for entry in text.split(">")[1:]}
