from functools import partial

from kerasnet import tf
from tests.core.gradient_table import row

signal = tf.signal

ROWS = [
    *(
        row(name, getattr(signal, name), (2, 3, 4), dtype=float if name.startswith("r") else complex)
        for name in (kind + rank for kind in ("fft", "ifft", "rfft", "irfft") for rank in ("", "2d", "3d"))
    ),
    *(row(f"rfft of {length}", partial(signal.rfft, fft_length=[length]), (2, 5), order=2) for length in (3, 8)),
    *(
        row(f"irfft of {length}", partial(signal.irfft, fft_length=[length]), (2, 4), dtype=complex)
        for length in (3, 9)
    ),
    row("stft", lambda x: signal.stft(x, 6, 3, pad_end=True), (2, 13)),
    row("inverse_stft", lambda x: signal.inverse_stft(x, 6, 3), (2, 3, 5), dtype=complex),
]
