"""Name a future round of drand's public randomness beacon, and check its signature."""

import hashlib
from datetime import datetime
from importlib import import_module

from pydantic import AwareDatetime

from ..errors import InputError
from ..records import Record
from .protocol import NO_DATES

# drand's quicknet chain publishes a round every three seconds from this moment.
CHAIN = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
_GENESIS, _PERIOD = 1_692_803_367, 3
_PUBLIC_KEY = (
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
    "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
    "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
)
_SCHEME = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"


class Beacon(Record):
    """Name the round that is current `at` a future moment, which `amv kickoff` can set.

    A `signed` beacon is given by its signature, which proves the value. Any other may be given
    by its randomness alone.
    """

    at: AwareDatetime | None = None
    signed: bool = False

    @property
    def moment(self) -> datetime:
        if self.at is None:
            raise InputError(NO_DATES)
        return self.at

    @property
    def round(self) -> int:
        return (int(self.moment.timestamp()) - _GENESIS) // _PERIOD + 1

    @property
    def url(self) -> str:
        return f"https://api.drand.sh/{CHAIN}/public/{self.round}"

    @property
    def field(self) -> str:
        """Return the name of the value to copy from `url`."""
        return "signature" if self.signed else "randomness"

    def is_public(self, now: datetime) -> bool:
        return now.timestamp() >= _GENESIS + (self.round - 1) * _PERIOD

    def randomness(self, signature: str) -> str | None:
        """Return the round's value, or None if the 96 hexadecimal digits are not its signature."""
        # Imported late, since it takes about half a second.
        points, hashing, curve = (
            import_module(f"py_ecc.{name}")
            for name in ("bls.g2_primitives", "bls.hash_to_curve", "optimized_bls12_381")
        )
        signed = bytes.fromhex(signature)
        try:
            # The library's names suit the usual scheme. quicknet swaps its two groups.
            point = points.pubkey_to_G1(signed)
        except ValueError:
            return None
        key = points.signature_to_G2(bytes.fromhex(_PUBLIC_KEY))
        message = hashlib.sha256(max(self.round, 0).to_bytes(8, "big")).digest()
        expected = curve.pairing(key, hashing.hash_to_G1(message, _SCHEME, hashlib.sha256))
        is_valid = points.subgroup_check(point) and curve.pairing(curve.G2, point) == expected
        return hashlib.sha256(signed).hexdigest() if is_valid else None
