"""Made-up speech, whose every time is known: buzzes and hisses through two resonances."""

import random
import wave

import numpy as np

RESONANCES = {"AA": (750, 1150), "EH": (550, 1850), "IY": (300, 2350), "OW": (450, 850), "N": (280, 1450)}
RESONANCES |= {"S": (3000, 3400), "F": (1300, 2600)}
WORDS = {"on": "AA N", "off": "AA F", "no": "N OW", "yes": "IY EH S", "fee": "F IY", "sauna": "S AA N AA"}
LEXICON = "".join(f"{word} {phones}\n" for word, phones in WORDS.items())


def sound(rng, phone, seconds, rate, size):
    """It is shaped as a spectrum, so that every rate gives the same sound."""
    hertz = np.fft.rfftfreq(count := round(seconds * rate), 1 / rate)
    gains = sum(1 / (1 + ((hertz - peak * size * rng.uniform(0.97, 1.03)) / 90) ** 2) for peak in RESONANCES[phone])
    pitch = 120 * size**3
    source = 1 if phone in "SF" else 0.1 + np.cos(np.pi * hertz / pitch) ** 20
    phases = np.random.default_rng(rng.randrange(2**32)).random(len(hertz))
    samples = np.fft.irfft(gains * source * np.exp(2j * np.pi * phases), count)
    return samples / samples.std() * (0.03 if phone in "SF" else 0.12)


def say(text, seed=0, rate=8000, size=1.0, pause=0.15, noise=5e-4):
    """Gives the samples, and each word's start and end."""
    rng, parts, spans = random.Random(seed), [np.zeros(round(pause * rate))], []
    for word in text.split():
        start = sum(map(len, parts)) / rate
        parts += [
            sound(rng, phone, rng.uniform(0.08, 0.15), rate, size)
            for phone in WORDS.get(word, word.replace("-", " ")).split()
        ]
        spans.append((start, sum(map(len, parts)) / rate))
        parts.append(np.zeros(round(rng.choice([0.5, 1, 1.5]) * pause * rate)))
    samples = np.concatenate(parts)
    return samples + np.random.default_rng(seed).normal(0, noise, len(samples)), spans


def save(path, samples, rate=8000, width=2, channels=1):
    whole = np.repeat(np.round(samples * 2 ** (8 * width - 1)).astype("<i4") + (128 if width == 1 else 0), channels)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(whole.view(np.uint8).reshape(-1, 4)[:, :width].tobytes())
    return path


def make_list(folder, name, count, sizes, seed=0):
    rng, rows = random.Random(seed), ["audio\ttext\tspeaker\n"]
    for i in range(count):
        text, size = " ".join(rng.choices(list(WORDS), k=1 + i % 4)), sizes[i % len(sizes)]
        save(folder / f"{name}{i}.wav", say(text, seed + i, size=size)[0])
        rows.append(f"{name}{i}.wav\t{text}\tvoice{size}\n")
    (folder / f"{name}.tsv").write_text("".join(rows))
    return folder / f"{name}.tsv"
