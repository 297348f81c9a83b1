"""The demo's plot: three runs and a council in a small shop. One worker does not run on its pin."""

from dataclasses import dataclass

from tests.rig import ClaudeCode, Codex, Fail, Read, Say, Shell, Write
from tests.rig.hosts.codex import script_call
from tests.rig.recording.cases import Pin

TERRA = Pin("orrery_routine", "gpt-5.6-terra", "high")
ASTRA = Pin("orrery_high", "gpt-6-astra", "xhigh")
SOL = Pin("orrery_advisor", "gpt-5.6-sol", "high")
TERRA_ON_CLAUDE = Pin("orrery-routine", "claude-sonnet-5-6", "high")
ROLES = [(Codex, TERRA), (Codex, ASTRA), (Codex, SOL), (ClaudeCode, TERRA_ON_CLAUDE)]

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nRun the tests with `python3 -m unittest`.\n",
    "items.py": 'from collections import namedtuple\n\nItem = namedtuple("Item", "sku price quantity")\n',
    "orders.py": "def list_orders(store):\n    return sorted(store)\n",
    "signing.py": 'import hmac\n\n\ndef sign(key, message):\n    return hmac.digest(key, message, "sha256")\n',
    "tests/__init__.py": "",
}
CART = """\
from decimal import Decimal


def total(cart):
    return sum((item.price * item.quantity for item in cart), Decimal(0))
"""
CART_TEST = """\
import unittest
from decimal import Decimal

from cart import total
from items import Item


class TotalTest(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_quantities(self):
        self.assertEqual(total([Item("tea", Decimal("2.10"), 3)]), Decimal("6.30"))
"""
ORDERS = "def list_orders(store, after=0, limit=50):\n    return [n for n in sorted(store) if n > after][:limit]\n"
KEYS = """\
import secrets

from signing import sign


class KeyRing:
    def __init__(self):
        self.keys = [secrets.token_bytes(32)]

    def rotate(self):
        self.keys.insert(0, secrets.token_bytes(32))

    def verify(self, message, signature):
        return any(sign(key, message) == signature for key in self.keys)
"""
KEYS_TEST = """\
import unittest

from keys import KeyRing
from signing import sign


class RotationTest(unittest.TestCase):
    def test_previous_key_still_verifies(self):
        ring = KeyRing()
        signature = sign(ring.keys[0], b"order 7")
        ring.rotate()
        self.assertTrue(ring.verify(b"order 7", signature))
"""
KEYS_FIX = """\
*** Begin Patch
*** Update File: keys.py
@@
+import hmac
 import secrets
@@
-        self.keys.insert(0, secrets.token_bytes(32))
+        self.keys = [secrets.token_bytes(32), self.keys[0]]
@@
-        return any(sign(key, message) == signature for key in self.keys)
+        return any(hmac.compare_digest(sign(key, message), signature) for key in self.keys)
*** Update File: tests/test_keys.py
@@
         self.assertTrue(ring.verify(b"order 7", signature))
+        ring.rotate()
+        self.assertFalse(ring.verify(b"order 7", signature))
*** End Patch
"""
FINDINGS = """\
Rotation works, but it does not yet protect anything.

- `keys.py:11` never drops an old key, so a leaked key verifies for ever.
- `keys.py:14` compares signatures with `==`, which leaks timing. Use `hmac.compare_digest`.
- `tests/test_keys.py:12` does not check that a retired key is refused.

VERDICT: fix-first"""
TESTS = "python3 -m unittest"


@dataclass(frozen=True)
class Task:
    lane: str
    reason: str
    objective: str
    files: tuple
    interfaces: str
    constraints: str = "No new dependencies."


CART_TASK = Task(
    "routine", "One function, fully specified.", "Add total() to the cart", ("cart.py", "tests/test_cart.py"),
    "`total(cart) -> Decimal`",
)  # fmt: skip
ORDERS_TASK = Task(
    "routine", "One signature changes.", "Paginate the orders API", ("orders.py",), "`list_orders(store, after, limit)`"
)
KEYS_TASK = Task(
    "high", "It is security work.", "Rotate the signing keys", ("keys.py", "tests/test_keys.py"),
    "`KeyRing.rotate()` and `KeyRing.verify(message, signature)`", "Signatures in flight must still verify.",
)  # fmt: skip

TOPICS = "How many old keys should still verify?; Where should the keys be kept?"
COUNCIL = {
    (Codex, "gpt-5.6-sol"): [
        "An order is signed and verified within minutes, so one old key covers everything in flight.\n"
        "POSITION 1: One | Nothing stays in flight for longer than a rotation.\n"
        "POSITION 2: The environment | The shop has no other secret store.",
        "A vault is the better end state, but this shop has none to depend on.\n"
        "POSITION 1: One | Each further key widens the window of a leak.\n"
        "POSITION 2: The environment | It needs no new service.",
    ],
    (ClaudeCode, "claude-opus-5-6"): [
        "Two rotations in quick succession would strand a signature.\n"
        "POSITION 1: Two | It survives an emergency rotation.\n"
        "POSITION 2: A vault | Rotation then needs no deployment.",
        "In an emergency, stranding signatures is the point of rotating.\n"
        "POSITION 1: One | A leaked key must stop verifying soon.\n"
        "POSITION 2: A vault | Keys in the environment end up in crash reports.",
    ],
}


@dataclass(frozen=True)
class Scene:
    task: Task
    host: type
    pin: Pin
    title: str
    prompt: str
    steps: list


SCENES = [
    Scene(
        CART_TASK,
        Codex,
        TERRA,
        "add_cart_total",
        "Add total(cart) to cart.py, with tests. Money is Decimal.",
        [
            Read("items.py", tokens=(8_412, 96)),
            Write("cart.py", CART, tokens=(8_731, 384)),
            Write("tests/test_cart.py", CART_TEST, tokens=(9_260, 517)),
            Shell(TESTS, tokens=(9_874, 61)),
            Say("Added `total()` to cart.py, with two tests. Both pass.", tokens=(10_102, 143)),
        ],
    ),
    Scene(
        CART_TASK,
        Codex,
        SOL,
        "review_cart_total",
        "Review the cart total against its specification.",
        [
            Read("cart.py", tokens=(7_655, 88)),
            Read("tests/test_cart.py", tokens=(7_940, 212)),
            Say(
                "The total stays in `Decimal` throughout, and the empty cart is tested.\n\nVERDICT: ship",
                tokens=(8_377, 638),
            ),
        ],
    ),
    Scene(
        KEYS_TASK,
        Codex,
        SOL,
        "consult_on_key_rotation",
        "Judge the plan for rotating the keys.",
        [
            Read("signing.py", tokens=(7_820, 305)),
            Say("A ring of keys is the right shape. Keep it short.\n\nVERDICT: ship", tokens=(8_164, 871)),
        ],
    ),
    Scene(
        ORDERS_TASK,
        ClaudeCode,
        TERRA_ON_CLAUDE,
        "Paginate the orders API",
        "Give list_orders() a cursor and a limit.",
        [
            Read("orders.py", tokens=(11_208, 134)),
            Shell("git grep -n list_orders", tokens=(11_519, 102)),
            Fail(404),
            Write("orders.py", ORDERS, tokens=(11_846, 455)),
            Shell(TESTS, tokens=(12_430, 77)),
            Say("`list_orders()` now takes `after` and `limit`. The tests pass.", tokens=(12_688, 169)),
        ],
    ),
    Scene(
        KEYS_TASK,
        Codex,
        ASTRA,
        "rotate_signing_keys",
        "Rotate the signing keys without breaking signatures in flight.",
        [
            Read("signing.py", tokens=(14_920, 742)),
            Shell("git grep -n sign", tokens=(15_811, 1_306)),
            Write("keys.py", KEYS, tokens=(17_354, 3_918)),
            Write("tests/test_keys.py", KEYS_TEST, tokens=(21_503, 1_624)),
            Shell(TESTS, tokens=(23_288, 115)),
            Say("Added `KeyRing` in keys.py. Signatures made before a rotation still verify.", tokens=(23_590, 402)),
        ],
    ),
    Scene(
        KEYS_TASK,
        Codex,
        SOL,
        "review_key_rotation",
        "Review the key rotation against its specification.",
        [
            Read("keys.py", tokens=(9_133, 240)),
            Read("tests/test_keys.py", tokens=(9_671, 1_158)),
            Say(FINDINGS, tokens=(11_045, 2_271)),
        ],
    ),
    Scene(
        KEYS_TASK,
        Codex,
        ASTRA,
        "fix_key_rotation",
        "Retire old keys, compare in constant time, and test a retired key.",
        [
            Read("keys.py", tokens=(15_402, 511)),
            script_call("apply_patch", KEYS_FIX, tokens=(16_187, 2_460)),
            Shell(TESTS, tokens=(18_809, 93)),
            Say("Only the last two keys verify now, in constant time. The tests pass.", tokens=(19_076, 288)),
        ],
    ),
    Scene(
        KEYS_TASK,
        Codex,
        SOL,
        "review_key_rotation_again",
        "Review the corrected key rotation.",
        [
            Read("keys.py", tokens=(9_348, 197)),
            Read("tests/test_keys.py", tokens=(9_902, 684)),
            Say(
                "Retired keys are refused, and the comparison takes constant time.\n\nVERDICT: ship",
                tokens=(10_815, 906),
            ),
        ],
    ),
]
