"""How a site's ground carries a blow to a geophone, and how it murmurs when nothing strikes it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from groundwatch.simulator.chance import Array, log_uniform, wander
from groundwatch.site import ZONE_RADIUS_M

#: The ground is simulated at this rate. Soil lets little above 200 Hz travel even a few metres.
RATE_HZ = 512
_LENGTH = 512
_HZ = np.fft.rfftfreq(_LENGTH, 1 / RATE_HZ)
_TIMES_S = np.arange(_LENGTH) / RATE_HZ
#: Room before a blow, for the part of its ringing that comes before the peak.
_LEAD_S = 0.12


@dataclass(frozen=True)
class Ground:
    #: Amplitudes at `_HZ`: of a blow, and of the background.
    ring: Array
    murmur: Array
    #: Loss in nepers per metre at `_HZ`.
    absorption: Array
    speed_m_s: float
    coda_s: float
    coda_share: float

    @classmethod
    def draw(cls, rng: Generator, sensor_hz: float, harsh: bool) -> "Ground":
        """Soil and sensor spacing go together: a walker fades into the background near the zone's edge."""
        centre_hz = log_uniform(rng, 13, min(75, 0.45 * sensor_hz))
        ring = band(centre_hz, rng.uniform(0.3, 0.8)) + rng.uniform(0, 0.35) * band(3 * centre_hz, 0.7)
        ring *= np.exp(0.25 * wander(rng, _HZ, 12)) * _geophone(rng)
        murmur = band(centre_hz * log_uniform(rng, 0.35, 1.3), rng.uniform(0.25, 1.0))
        murmur += log_uniform(rng, 0.02, 0.6) * (1 + _HZ / 20) ** -rng.uniform(0, 1.5)
        murmur *= np.exp(0.3 * wander(rng, _HZ, 6))
        loss, edge_db = (
            (rng.uniform(0.08, 0.2), rng.normal(12, 2)) if harsh else (rng.uniform(0.27, 0.37), rng.normal(17.5, 1))
        )
        absorption = loss * (_HZ / centre_hz) ** rng.uniform(0.1, 0.6 if harsh else 0.25)
        edge = (ring * np.exp(-absorption * ZONE_RADIUS_M) / murmur) ** 2 / ZONE_RADIUS_M
        heard = edge[(_HZ >= 6) & (0.4 * sensor_hz >= _HZ)]
        clearest = np.convolve(heard, np.ones(24) / 24, "same").max()
        # A blow's energy falls within some 32 samples, against which the background is measured.
        ring *= np.sqrt(32 * 10 ** (edge_db / 10) / clearest)
        coda_s, coda_share = log_uniform(rng, 0.02, 0.11), rng.uniform(0.1, 0.9)
        return cls(ring, murmur, absorption, log_uniform(rng, 90, 350), coda_s, coda_share)

    def noise(self, rng: Generator, count: int, spectrum: Array | None = None) -> Array:
        """Gaussian noise with `spectrum`, by default the background's."""
        size = -(-count // 4096) * 4096
        shape = np.interp(np.fft.rfftfreq(size, 1 / RATE_HZ), _HZ, self.murmur if spectrum is None else spectrum)
        return np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * shape)[:count]

    def carried(self, distance_m: Array | float) -> Array:
        """The spectrum of a unit blow after `distance_m`."""
        reach_m = np.maximum(distance_m, 1.0)[..., None]
        return self.ring * np.exp(-self.absorption * reach_m) / np.sqrt(reach_m)

    def strike(
        self,
        rng: Generator,
        signal: Array,
        times_s: Array,
        distance_m: Array | float,
        force: Array | float,
        *,
        echo: tuple[float, float] = (0.1, 0.0),
        linger: float = 1.0,
    ) -> None:
        """Adds blows to `signal`. `echo` is the delay and strength of a second contact, as of a toe."""
        starts = np.round((times_s - _LEAD_S) * RATE_HZ).astype(int)
        heard = (starts > -_LENGTH) & (starts < len(signal)) & (np.asarray(distance_m) < 70)
        distance_m, force = (np.broadcast_to(each, times_s.shape)[heard] for each in (distance_m, force))
        count = int(heard.sum())
        decay_s = min(self.coda_s * linger, 0.25)
        fade = np.exp(-np.maximum(_TIMES_S - _LEAD_S, 0) / decay_s) * (_TIMES_S > _LEAD_S)
        coda = np.fft.rfft(rng.standard_normal((count, _LENGTH)) * fade / np.linalg.norm(fade))
        share = min(self.coda_share * linger, 0.95)
        first = np.exp(-2j * np.pi * _HZ * _LEAD_S + 1j * rng.uniform(0, 2 * np.pi))
        lag_s = echo[0] * rng.lognormal(0, 0.12, (count, 1))
        second = echo[1] * rng.lognormal(0, 0.3, (count, 1)) * np.exp(-2j * np.pi * _HZ * lag_s)
        # Surface waves disperse: high notes arrive later.
        delay_s = distance_m[:, None] / self.speed_m_s * (1 + _HZ / 400)
        spectra = (np.sqrt(1 - share) * first + np.sqrt(share) * coda) * (1 + second)
        spectra *= force[:, None] * self.carried(distance_m) * np.exp(-2j * np.pi * _HZ * np.minimum(delay_s, 0.3))
        for start, wave in zip(starts[heard], np.fft.irfft(spectra), strict=True):
            add_at(signal, start, wave)


def add_at(signal: Array, start: int, wave: Array) -> None:
    first, stop = max(start, 0), min(start + len(wave), len(signal))
    if first < stop:
        signal[first:stop] += wave[first - start : stop - start]


def band(centre_hz: float, width: float) -> Array:
    """A spectrum for `Ground.noise`, `width` wide on a log scale."""
    return np.exp(-0.5 * (np.log((_HZ + 0.01) / centre_hz) / width) ** 2)


def _geophone(rng: Generator) -> Array:
    """A geophone is deaf below its natural frequency."""
    ratio = _HZ / rng.choice((1.0, 4.5, 10.0, 14.0))
    return ratio**2 / np.hypot(1 - ratio**2, 1.4 * ratio)
